- hosts: localhost
  gather_facts: false
  vars: {nothing: null}
  tasks:
    - {name: Undefined, debug: {}, loop: "{{ nothing.items_ }}", when: false}
    - {name: Not a list, debug: {}, loop: "{{ nothing }}", when: false, ignore_errors: true}
    - {name: A filter fails, debug: {}, loop: "{{ nothing | dict2items }}", when: false, ignore_errors: true}
