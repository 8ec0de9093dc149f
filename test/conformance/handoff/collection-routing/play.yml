# A collection beside the playbook: module_utils, redirects, short names and a defaults group.
- hosts: localhost
  gather_facts: false
  collections: [acme.shop]
  module_defaults:
    group/acme.shop.till: {currency: CHF}
  tasks:
    - name: Use a short name
      price: {net: 1}
      register: short
    - name: Follow a redirect
      acme.shop.cost: {net: 2}
      register: redirected
    - name: Follow one to a built-in module
      acme.shop.look: {path: "{{ playbook_dir }}"}
      register: looked
    - include_role: {name: till}
    - name: Check the results
      assert:
        that:
          - short.text == '2 CHF' and redirected.text == '4 CHF' and in_role.text == '8 CHF'
          - looked.stat.isdir
          - 3 | acme.shop.twice == 6
