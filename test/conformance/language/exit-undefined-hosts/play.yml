- hosts: "{{ target }}"
  gather_facts: false
  tasks: [{debug: {}}]
