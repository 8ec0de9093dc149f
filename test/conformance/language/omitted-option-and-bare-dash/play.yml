- hosts: localhost
  gather_facts: false
  vars: {nothing: "{{ omit }}"}
  tasks:
    - debug: {nope: "{{ missing | default(omit) }}"}
    -
    - file: {path: ., nope: "{{ nothing }}"}
    - import_tasks: steps.yml
