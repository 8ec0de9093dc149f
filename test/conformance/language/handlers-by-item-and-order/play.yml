- hosts: localhost
  gather_facts: false
  roles: [listed]
  handlers:
    - {name: web, debug: {}}
    - {name: db, debug: {}}
    - {name: cache, fail: {}}
    - {name: Namesake, debug: {}, listen: all}
    - {name: Namesake, fail: {}, listen: all}
  tasks:
    - import_role: {name: imported}
    - name: One change notifies for every item that ran
      debug:
      loop: [web, db, cache]
      when: item != 'cache'
      changed_when: item == 'web'
      notify: ["{{ item }}", all]
    - {name: An undefined name fails the task alone, debug: {}, notify: "{{ absent }}", ignore_errors: true}
