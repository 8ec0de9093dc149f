- hosts: one
  gather_facts: false
  tasks:
    - set_fact: {seen: "{{ [ansible_host, ansible_ssh_port, ansible_user, ansible_timeout] }}"}
    - assert: {that: "seen == ['10.0.0.1', 2200, 'flag', 30]"}
    - {assert: {that: "ansible_user == 'keyword'"}, remote_user: keyword}
    - assert:
        that:
          - "[ansible_host, ansible_ssh_host, ansible_user] == ['two', '10.0.0.1', 'bob']"
          - ansible_delegated_vars.two.inventory_hostname == 'one'
      delegate_to: two
      when: ansible_delegated_vars.two.zone == 'b'
    - assert: {that: [ansible_delegated_vars is undefined, "'localhost' not in hostvars | list"]}
    - {name: An empty delegate, debug: {}, delegate_to: "{{ '' }}", ignore_errors: true, register: empty, no_log: true}
    - assert: {that: empty is failed}
    - {assert: {that: "[group_names, inventory_hostname_short] == [1, 2]"}, vars: {group_names: 1, inventory_hostname_short: 2}}
