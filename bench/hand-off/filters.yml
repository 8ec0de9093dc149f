# A filter that only a collection has, `count` times.
- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that: "([{'a': {'b': 1}}] * count | int) | map('ansible.utils.to_paths') | map('length') | sum == count | int"
