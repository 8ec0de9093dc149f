- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Notify, debug: {}, changed_when: true, notify: nobody}
