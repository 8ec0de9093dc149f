- hosts: [localhost]
  gather_facts: false
  vars: {who: you}
  tasks:
    - {name: "Item {{ item }} for {{ who }}", debug: {}, loop: [1]}
    - {name: "  padded  ", debug: {}}
    - {name: "", debug: {}}
    - {meta: noop, when: false}
    - {meta: clear_facts}
- name: "For {{ who }}"
  hosts: 127.0.0.1
  gather_facts: false
  vars: {who: me}
  vars_prompt: [{name: answer, default: given}]
  tasks: [{assert: {that: "answer == 'given'"}}]
- name: Empty
  hosts: localhost
  tasks:
