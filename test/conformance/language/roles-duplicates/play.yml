- hosts: localhost
  gather_facts: false
  roles: [app, app, roles/app]
  tasks:
    - {name: An include is no duplicate of a listed role, include_role: {name: app, allow_duplicates: false}}
    - {name: But it is of another include, include_role: {name: app, allow_duplicates: false}}
    - {import_role: {name: app, allow_duplicates: false}, tags: other}
    - {name: Other variables, include_role: {name: app, allow_duplicates: false}, vars: {size: 1}}
    - {import_role: {name: app, allow_duplicates: false}, vars: {size: 1}}
    - {name: Other items, include_role: {name: app, allow_duplicates: false}, loop: [1, 2]}
