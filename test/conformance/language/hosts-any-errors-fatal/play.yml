- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - block:
        - {name: Caught, fail: {}, when: inventory_hostname == 'b'}
        - {name: Not reached by any, debug: {}}
      rescue:
        - {name: Rescue, debug: {}}
    - block:
        - {name: Not caught, fail: {}, when: inventory_hostname == 'b'}
        - {name: Not reached, debug: {}}
      always:
        - {name: Always, debug: {}}
    - {name: Not reached either, debug: {}}
- hosts: all
  gather_facts: false
  tasks: [{debug: {}}]
