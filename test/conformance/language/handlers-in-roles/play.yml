- hosts: localhost
  gather_facts: false
  vars: {what: web}
  handlers:
    - {name: "Restart {{ what }}", debug: {}}
    - {name: Same, debug: {}, changed_when: true}
    - {name: Same, debug: {}}
    - {name: Many, include_tasks: many.yml}
    - {name: Imported, import_tasks: many.yml}
    - block:
        - {name: In a block, debug: {}, listen: topic}
      when: true
    - {name: Looped, debug: {}, loop: [1, 2], listen: topic}
  tasks:
    - {name: Notify, debug: {}, changed_when: true, notify: [Restart web, Same, Many, topic]}
    - {include_role: {name: r}, loop: [1, 2]}
    - {name: Qualified, debug: {}, changed_when: true, notify: "r : Own"}
    - block:
        - {name: From a block, debug: {}, changed_when: true}
      notify: Second
    - {name: Conditional flush, meta: flush_handlers, when: false}
    - {name: Ignored failure, fail: {}, changed_when: true, ignore_errors: true, notify: Third}
