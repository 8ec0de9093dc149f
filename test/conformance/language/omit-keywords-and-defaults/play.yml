- hosts: localhost
  gather_facts: false
  module_defaults:
    debug: {msg: default}
  tasks:
    - block:
        - {name: The block's keyword applies, fail: {}, ignore_errors: "{{ omit }}"}
        - {name: So does this one, command: "false", check_mode: "{{ omit }}"}
      ignore_errors: true
      check_mode: true
    - {name: "{{ omit }}", debug: {msg: "{{ omit }}"}, register: omitted}
    - {name: The default is omitted too, assert: {that: omitted.msg == 'Hello world!'}}
