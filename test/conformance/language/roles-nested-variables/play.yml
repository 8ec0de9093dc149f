- hosts: localhost
  gather_facts: false
  vars: {in_play: play}
  roles:
    - {role: outer, given: param, vars: {keyword: entry}}
    - {role: sibling, when: true}
  tasks:
    - name: After
      assert: {that: [given is undefined, keyword is undefined, inner_var is undefined, "outer_var == 'outer'", "dep_default == 'dep'"]}
    - {name: Import, import_role: {name: inner}, vars: {imported: true, given: param, keyword: entry}, when: false}
