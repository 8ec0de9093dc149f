- name: Names its own roles without a prefix
  hosts: localhost
  gather_facts: false
  roles: [base]
