- hosts: localhost
  gather_facts: false
  handlers:
    - {name: Breaks, fail: {}}
    - {name: Later, debug: {}}
  tasks:
    - block:
        - {name: Notify, debug: {}, changed_when: true, notify: [Breaks]}
        - meta: flush_handlers
        - {name: Not reached, debug: {}}
      rescue:
        - {name: Rescued, debug: {}}
