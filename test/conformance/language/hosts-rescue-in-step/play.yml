- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {name: One breaks, fail: {}, when: inventory_hostname == 'a'}
        - {name: The rest go on, debug: {msg: "{{ ansible_play_hosts }}"}, failed_when: ansible_play_hosts | length != 3}
        - {name: Another breaks, fail: {}, when: inventory_hostname == 'b'}
      rescue:
        - {name: Rescue, fail: {}, when: inventory_hostname == 'b'}
      always:
        - {name: Always, debug: {}}
    - {name: After, assert: {that: "ansible_play_hosts == ['a', 'c']"}}
