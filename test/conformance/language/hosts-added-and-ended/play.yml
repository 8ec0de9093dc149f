- hosts: all
  gather_facts: false
  tasks:
    - {meta: end_host, when: inventory_hostname == 'first'}
    - {name: An ended host has left, assert: {that: "ansible_play_hosts == ['second']"}}
- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Add, add_host: {name: third, groups: extra, size: "{{ item }}"}, loop: [1]}
    - {name: The same again, add_host: {name: third, groups: extra, size: 1}}
    - {name: Another value, add_host: {name: third, size: 2}}
    - {name: Join, group_by: {key: this machine, parents: control}}
    - {name: Join again, group_by: {key: this machine, parents: control}}
- hosts: control
  gather_facts: false
  tasks:
    - {name: Still local, command: "true"}
    - meta: refresh_inventory
    - {name: Check, assert: {that: ["groups.extra == ['third']", hostvars.third.size == 2, hostvars.third.ansible_host is undefined]}}
