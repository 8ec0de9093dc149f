- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: "{{ lookup('pipe', 'echo stays ansible_connection=local > hosts.ini') }}"}, run_once: true}
    - meta: refresh_inventory
    - debug: {}
