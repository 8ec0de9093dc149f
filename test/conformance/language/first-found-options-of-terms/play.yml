- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: The last skip counts, debug: {}, with_first_found: [{files: [a], skip: true}, {files: [b]}]}
    - {name: Paths hold for later names, debug: {}, with_first_found: [{files: [a], paths: [nope]}, play.yml]}
    - {name: A spare option, debug: {}, with_first_found: [{files: [play.yml], colour: red}]}
    - {name: A keyword and a mapping, debug: {msg: "{{ query('first_found', {'files': ['a']}, skip=true) }}"}}
    - {name: None is no default, debug: {msg: "{{ lookup('vars', 'nope', default=none) }}"}}
    - name: Only with_ looks in files/ first
      assert: {that: ["item == playbook_dir ~ '/files/play.yml'", "lookup('first_found', 'play.yml') == playbook_dir ~ '/play.yml'"]}
      with_first_found: [play.yml]
