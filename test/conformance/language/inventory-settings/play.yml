- hosts: top_level
  gather_facts: false
  tasks:
    - add_host: {name: one, groups: new-ones, labels: {b: 2}}
    - {group_by: {key: "{{ item }}"}, loop: [by-key, by-key]}
    - assert:
        that:
          - groups.all == ['one']
          - group_names == ['by_key', 'new_ones', 'top_level', 'web_servers']
          - "labels == {'a': 1, 'b': 2}"
