- hosts: localhost
  gather_facts: false
  ignore_errors: true
  vars: {app: {name: shop}}
  tasks:
    - {name: A variable named env, command: "true", environment: {STAGE: "{{ env }}"}}
    - {name: A member named env, command: "true", environment: {STAGE: "{{ app.env }}"}}
    - {name: The fact, command: "true", environment: {DIR: "{{ ansible_env.HOME }}"}}
    - {name: The fact of a host, command: "true", environment: {DIR: "{{ hostvars.localhost.ansible_env.HOME }}"}}
    - {name: The fact under its short name, command: "true", environment: {DIR: "{{ ansible_facts.env.HOME }}"}}
