# Memory of a long loop: each of `count` items gives a result of 10 KB, and nothing registers them.
- hosts: localhost
  gather_facts: false
  tasks:
    - assert: { that: item >= 0, success_msg: "{{ (item ~ 'x' * 10000) | upper }}", quiet: true }
      loop: "{{ range(count | int) | list }}"
