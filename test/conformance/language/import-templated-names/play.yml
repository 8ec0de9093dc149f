- hosts: localhost
  gather_facts: false
  roles:
    - {role: outer, part: one}
  tasks:
    - include_tasks: by-variable.yml
      vars: {part: one}
    - include_tasks: by-variable.yml
      vars: {part: two}
    - include_tasks: by-item.yml
      loop: [one, two]
    - include_role: {name: outer}
      vars: {part: one}
