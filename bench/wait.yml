# A wait for a change that somebody else makes.
- hosts: localhost
  gather_facts: false
  tasks:
    - wait_for: { kind: ConfigMap, namespace: default, name: "{{ signal }}", jsonpath: "{.data.state}", value: done }
