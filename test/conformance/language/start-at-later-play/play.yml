- name: Gathers no facts
  hosts: localhost
  tasks:
    - {name: Passed over, fail: {}}
- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Start, action: {module: command pwd, chdir: /}, register: folder}
    - {name: Check, assert: {that: [folder.stdout == '/', ansible_env is undefined]}}
