- hosts: localhost
  gather_facts: false
  tasks: [{debug: {}}, {include_tasks: "{{ 'broken' }}.yml"}]
