# A module that only Ansible has, in a loop.
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.getent: { database: passwd, key: root }
      loop: "{{ range(50) | list }}"
