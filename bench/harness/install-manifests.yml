# The objects of install.yml as text, so that kubectl and helm get the very same ones.
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: { msg: "{{ lookup('template', playbook_dir ~ '/../install.yml.j2') }}" }
      register: rendered
