- hosts: localhost
  gather_facts: false
  tasks:
    - import_tasks: "{{ lookup('pipe', 'echo step') }}.yml"
    - import_role: {name: "{{ lookup('pipe', 'echo tiny') }}"}
    - include_tasks: outer.yml
