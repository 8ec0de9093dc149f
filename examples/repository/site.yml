# The repository that docs/migrating.md moves to runbook. It has mistakes for `runbook check` to find.
- name: Deploy the blog
  hosts: localhost
  gather_facts: false
  roles: [blog]
