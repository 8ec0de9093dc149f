- hosts: localhost
  gather_facts: false
  tasks:
    - block:
        - {name: In a block, include_tasks: flip.yml}
      when: flipped is undefined
    - block:
        - {name: Forgiving block, include_tasks: break.yml}
      ignore_errors: true
    - block:
        - {name: Forgiving include, include_tasks: break.yml, ignore_errors: true}
      rescue:
        - {name: Caught, debug: {}}
    - {name: Some items, include_tasks: one.yml, loop: [1, 2, 2], when: item > 1, register: included}
    - {name: No items, include_tasks: one.yml, loop: [1], when: false}
    - {name: Registered, assert: {that: included.results | length == 3}}
    - block:
        - {name: Missing, include_tasks: "{{ 'absent' }}.yml"}
      rescue:
        - {name: Caught too, debug: {}}
    - block:
        - {name: Undefined name, include_tasks: "{{ absent }}.yml"}
      rescue:
        - {name: Caught again, debug: {}}
    - {name: Recursion, include_tasks: again.yml}
