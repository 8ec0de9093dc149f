# Start-up cost: a namespace, a Deployment, one set-based query.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: { kind: Namespace, name: "{{ ns }}" }
    - kubernetes.core.k8s:
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: { name: web, namespace: "{{ ns }}", labels: { curr_version: 1.0.3 } }
          spec:
            replicas: 1
            selector: { matchLabels: { app: web } }
            template:
              metadata: { labels: { app: web } }
              spec: { containers: [{ name: web, image: busybox }] }
    - kubernetes.core.k8s_info:
        api_version: v1
        kind: Deployment
        namespace: "{{ ns }}"
        label_selectors: ["curr_version notin (1.1.0)"]
      register: old
    - assert: { that: "old.resources | map(attribute='metadata.name') | list == ['web']" }
