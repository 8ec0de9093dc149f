- hosts: all
  gather_facts: false
  tasks:
    - {name: By host, include_tasks: "{{ 'x' if inventory_hostname not in ['b'] else 'y' }}.yml"}
    - {name: By item, include_tasks: x.yml, loop: "{{ [1, 2] if inventory_hostname == 'a' else [2] }}", when: inventory_hostname != 'c'}
    - {name: Once, include_tasks: y.yml, run_once: true}
    - {name: Once and skipped, debug: {}, run_once: true, when: inventory_hostname == 'b', register: shared}
    - {name: Shared, assert: {that: shared is skipped}}
    - {name: Facts for the delegate, set_fact: {given: "{{ inventory_hostname }}"}, delegate_to: c, delegate_facts: true, when: inventory_hostname == 'a'}
    - {name: It has them, assert: {that: "hostvars.c.given == 'a' and hostvars.a.given is undefined"}, run_once: true}
    - {name: Group, group_by: {key: "is {{ inventory_hostname }}"}}
    - {name: Add, add_host: {name: "n{{ item }}", groups: added, ansible_connection: local, size: "{{ item }}"}, loop: [1, 2]}
    - {name: Once and failed, fail: {}, run_once: true, when: false}
- hosts: added:is-b
  gather_facts: false
  serial: ["50%", 5]
  tasks:
    - {name: Batch, assert: {that: "size | default(0) == {'n1': 1, 'n2': 2, 'b': 0}[inventory_hostname]"}}
