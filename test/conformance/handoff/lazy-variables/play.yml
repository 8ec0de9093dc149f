# A plugin reads variables as they are at its call, and only those that it reads are rendered.
- hosts: a
  gather_facts: false
  vars:
    costly: "{{ lookup('pipe', 'touch rendered') }}"
    broken: "{{ never_defined }}"
    nested: {count: "{{ 1 + 1 }}", names: ["{{ inventory_hostname }}"]}
    through: "{{ lookup('read', 'nested') | ansible.utils.to_paths }}"
  tasks:
    - name: Read a variable that is not defined
      debug: {msg: "{{ lookup('read', 'broken') }}"}
      register: undefined
      ignore_errors: true
    - name: Check the results
      assert:
        that:
          - lookup('read', 'nested').count | int == 2
          - lookup('read', 'through')['names[0]'] == 'a'
          - query('zone_of', 'web') == ['eu-a', 'eu-b']
          - "'never_defined' in undefined.msg"
          - (playbook_dir ~ '/rendered') is not exists
