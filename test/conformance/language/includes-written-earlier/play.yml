- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Replace a broken file, copy: {content: "- debug:\n", dest: replaced.yml}}
    - include_tasks: replaced.yml
    - {name: Write under a computed name, shell: "echo '- meta: end_play' > part$((1 + 1)).yml"}
    - include_tasks: part2.yml
- hosts: localhost
  gather_facts: false
  tasks:
    - include_tasks: "{{ 'part2' }}.yml"
    - {name: Never reached, debug: {unknown: 1}}
