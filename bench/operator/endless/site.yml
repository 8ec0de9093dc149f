# The benchmark's role, after three tasks that a resource can keep from ending.
- hosts: localhost
  gather_facts: false
  pre_tasks:
    - name: Check the host name
      assert:
        that: host | default('shop') is match('^([a-z0-9]+-?)+$')
    - name: Count
      set_fact:
        nothing: "{% for i in range(loops | default(1)) %}{% for j in range(loops | default(1)) %}{% endfor %}{% endfor %}"
    - name: Call a plugin
      set_fact:
        same: "{{ spins | default(false) | spin }}"
  roles: [widget]
