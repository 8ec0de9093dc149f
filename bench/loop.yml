# Cost of one module call: a loop over `count` ConfigMaps.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: { kind: Namespace, name: "{{ ns }}" }
    - kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: { name: "item-{{ item }}", namespace: "{{ ns }}" }
          data: { index: "n{{ item }}" }
      loop: "{{ range(count | default(200) | int) | list }}"
