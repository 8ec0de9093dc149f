# A usual deployment: five services, each configured, rolled out, awaited and read back.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: { kind: Namespace, name: "{{ ns }}" }
    - include_tasks: stack-service.yml
      loop: [api, auth, billing, search, web]
      loop_control: { loop_var: service }
    - kubernetes.core.k8s_info: { kind: Deployment, api_version: apps/v1, namespace: "{{ ns }}" }
      register: all
    - assert: { that: "all.resources | sum(attribute='status.readyReplicas') == 10" }
