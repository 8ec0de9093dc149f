# The usual deployment, and one task that needs Python.
- import_playbook: ../stack.yml
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.getent: { database: passwd, key: root }
