# A flag in a `#jinja2:` line may be quoted text, which is on unless it is empty.
- hosts: localhost
  gather_facts: false
  tasks:
    - assert: {that: "lookup('template', 'quoted.j2') == 'x'"}
