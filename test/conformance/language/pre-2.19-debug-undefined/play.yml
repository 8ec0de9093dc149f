# Recorded from ansible-core 2.17.
- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Look, debug: {var: absent}, register: shown}
    - {name: Check, assert: {that: shown.absent == 'VARIABLE IS NOT DEFINED!'}}
