- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Variables, include_vars: "{{ item }}", with_first_found: ["{{ unknown }}.yml", absent.yml, default.yml]}
    - {name: A template, template: {src: "{{ item }}", dest: ./rendered}, with_first_found: [{files: [absent, default.yml]}]}
    - {name: A file, copy: {src: "{{ item }}", dest: ./copied}, with_first_found: default.yml}
    - {name: Nothing, debug: {}, with_first_found: [{files: [absent], skip: true}]}
    - name: Each module looked in its own folder
      assert:
        that: [source == 'vars', "lookup('file', 'rendered') == 'templates'", "lookup('file', 'copied') == 'files'"]
