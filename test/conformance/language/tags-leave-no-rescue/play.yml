- hosts: localhost
  gather_facts: false
  tasks:
    - block:
        - {name: "Step {{ 1 }}", fail: {}, tags: deploy}
      rescue:
        - {name: Selected, assert: {that: ansible_failed_task.name == 'Step 1'}, tags: deploy}
    - block:
        - {name: Breaks, fail: {}, tags: deploy}
      rescue:
        - {name: Left out, debug: {}}
    - {name: Not reached, debug: {}, tags: deploy}
