- hosts: all
  gather_facts: false
  max_fail_percentage: 40
  order: reverse_sorted
  tasks:
    - {name: One of three, fail: {}, when: inventory_hostname == 'b'}
    - {name: Two of three, fail: {}, when: inventory_hostname == 'a'}
    - {name: Not reached, debug: {}}
