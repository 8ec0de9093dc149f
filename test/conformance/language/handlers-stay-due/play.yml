- hosts: localhost
  gather_facts: false
  handlers:
    - {name: Earlier, debug: {}}
    - {name: Notifies an earlier one and itself, debug: {}, changed_when: true, notify: [Earlier, Notifies an earlier one and itself]}
  pre_tasks:
    - {name: Notify, debug: {}, changed_when: true, notify: Notifies an earlier one and itself}

- hosts: localhost
  gather_facts: false
  handlers:
    - {name: Breaks, fail: {}}
    - {name: After the broken one, debug: {}}
  tasks:
    - block:
        - {name: Notify two, debug: {}, changed_when: true, notify: [Breaks, After the broken one]}
        - meta: flush_handlers
      rescue:
        - {name: Recover, debug: {}}
