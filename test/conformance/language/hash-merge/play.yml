- hosts: localhost
  gather_facts: false
  vars:
    site: {name: play, tier: web}
    cut: {kept: false}
    computed: "{{ {'a': 1} }}"
    item: {outer: 1}
    braces: !unsafe "{{ nothing }}"
  roles: [shop]
  tasks:
    - set_fact: {site: {first: 1}}
    - set_fact: {site: {name: fact, text: "{{ braces }}"}}
    - name: A fact merges into play variables, replaces an earlier fact, and stays data
      assert:
        that: "site == {'name': 'fact', 'tier': 'web', 'text': braces}"

    - include_vars: one.yml
    - include_vars: two.yml
    - name: Included files merge
      assert: {that: "loaded == {'a': 1, 'b': 2}"}

    - set_fact: {cut: {last: true}}
    - name: A scalar between two mappings keeps them apart, and so does a template
      vars: {cut: 0, computed: {b: 2}}
      assert:
        that:
          - "cut == {'last': true}"
          - "computed == {'b': 2}"

    - vars: {nested: {block: 1}}
      block:
        - name: A task's variables replace its block's
          vars: {nested: {task: 1}}
          assert: {that: "nested == {'task': 1}"}

    - name: A loop's item merges with nothing
      assert: {that: "item == {'inner': 1}"}
      loop: [{inner: 1}]
