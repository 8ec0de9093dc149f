# Cost of the engine alone, with no cluster: `count` includes of three tasks each.
- hosts: localhost
  gather_facts: false
  vars: { seen: [], label: "step-{{ item }}" }
  tasks:
    - include_tasks: engine-step.yml
      loop: "{{ range(count | default(300) | int) | list }}"
    - assert: { that: "seen | length == count | default(300) | int" }
