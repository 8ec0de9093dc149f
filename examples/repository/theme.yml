- name: Update the theme
  hosts: localhost
  gather_facts: false
  roles: [theme]
