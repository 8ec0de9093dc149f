- hosts: localhost
  gather_facts: false
  vars: {last: api}
  tasks:
    - {include_role: {name: s}, vars: {unit: "{{ item }}"}, loop: [web, api]}
- hosts: localhost
  gather_facts: false
  vars: {last: q}
  roles: [{role: s, unit: p}, {role: s, unit: q}]
- hosts: localhost
  gather_facts: false
  tasks:
    - {debug: {}, changed_when: true, notify: Own web}
  handlers:
    - {name: "Own {{ unit }}", debug: {}, vars: {unit: web}}
