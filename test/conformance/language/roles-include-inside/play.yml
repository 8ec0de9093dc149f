- hosts: localhost
  gather_facts: false
  roles:
    - {role: outer, size: parameter}
