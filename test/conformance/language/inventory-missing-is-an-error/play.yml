- hosts: localhost
  gather_facts: false
  tasks: [debug: {}]
