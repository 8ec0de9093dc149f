- hosts: localhost
  gather_facts: false
  tasks:
    - {include_vars: "{{ item }}", loop: [image.yml], register: loaded}
    - {assert: {that: "loaded.results[0].ansible_facts.image == 'shop:3'"}, vars: {release: 3}}
    - include_vars: {dir: conf, name: conf}
    - assert: {that: "conf.from == 'beside the task'"}
