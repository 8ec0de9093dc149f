- name: Finds the collections beside its importer
  hosts: localhost
  gather_facts: false
  roles: [acme.platform.base]
