# The play that runbook gives to ansible-playbook. Its one task serves runbook until runbook hangs up.
# Each keyword undoes a setting that the user may have made for their own plays.
- hosts: localhost
  gather_facts: false
  strategy: linear
  tasks:
    - runbook_serve:
      tags: always
      timeout: 0
      vars: { ansible_connection: local, ansible_become: false }
