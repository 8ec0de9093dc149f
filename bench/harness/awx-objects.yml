# Fails unless every object that the case expects is there.
- hosts: localhost
  gather_facts: false
  vars:
    versions: { AWX: awx.ansible.com/v1beta1 }
  tasks:
    - kubernetes.core.k8s_info:
        api_version: "{{ versions[item | dirname] | default('v1') }}"
        kind: "{{ item | dirname }}"
        name: "{{ item | basename }}"
        namespace: "{{ ns }}"
      loop: "{{ lookup('file', case ~ '/expected.txt').splitlines() }}"
      register: found
    - assert: { that: item.resources | length == 1, fail_msg: "{{ item.item }} is missing" }
      loop: "{{ found.results }}"
