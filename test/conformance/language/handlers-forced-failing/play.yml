- hosts: localhost
  gather_facts: false
  handlers:
    - {name: Breaks, fail: {}}
    - {name: Never runs, debug: {}}
  pre_tasks:
    - {name: Notify, debug: {}, changed_when: true, notify: [Breaks, Never runs]}
