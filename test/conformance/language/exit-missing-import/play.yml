- hosts: localhost
  gather_facts: false
  tasks: [{debug: {}}, {import_tasks: absent.yml}]
