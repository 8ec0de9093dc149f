- hosts: localhost
  gather_facts: false
  tasks:
    - import_role: {name: app, tasks_from: absent}
