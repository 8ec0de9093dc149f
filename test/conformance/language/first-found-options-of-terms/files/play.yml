# Not the playbook.
