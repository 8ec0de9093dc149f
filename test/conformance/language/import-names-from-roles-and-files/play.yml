- hosts: localhost
  gather_facts: false
  vars: {stage: prod}
  vars_files: ["{{ playbook_dir }}/{{ stage }}.yml"]
  roles: [app]
  tasks:
    - import_tasks: "{{ from_file }}.yml"
    - import_role: {name: imported}
    - import_tasks: "{{ from_imported }}.yml"
