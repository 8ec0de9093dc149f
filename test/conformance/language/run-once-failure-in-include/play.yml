- hosts: all
  gather_facts: false
  tasks:
    - {include_tasks: fine.yml, run_once: true, register: included}
    - {assert: {that: "hostvars.west.included.include == 'fine.yml'"}, run_once: true}
    - {include_tasks: once.yml, run_once: true}
    - {name: No host gets here, debug: {}}
