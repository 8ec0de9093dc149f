- hosts: localhost
  gather_facts: false
  vars: {which: one}
  vars_files: ["{{ which }}.yml", "{{ later }}.yml"]
  tasks:
    - set_fact: {which: two, later: two}
    - assert: {that: "value == 'one'"}
- hosts: localhost
  vars_files: ["{{ nowhere }}.yml"]
  tasks:
    - debug: {}
