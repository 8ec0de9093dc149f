# Cost of data: create `count` ConfigMaps in one task, list them, and filter the result.
- hosts: localhost
  gather_facts: false
  vars:
    total: "{{ count | default(2000) | int }}"
  tasks:
    - kubernetes.core.k8s: { kind: Namespace, name: "{{ ns }}" }
    - kubernetes.core.k8s:
        definition: |
          {% for n in range(total | int) %}
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: item-{{ n }}, namespace: {{ ns }}, labels: {shard: s{{ n % 10 }}}}
          data: {payload: {{ 'x' * 200 }}}
          {% endfor %}
    - kubernetes.core.k8s_info: { kind: ConfigMap, namespace: "{{ ns }}", label_selectors: [shard] }
      register: found
    - set_fact:
        names: "{{ found.resources | selectattr('metadata.labels.shard', 'eq', 's3') | map(attribute='metadata.name') | list }}"
    - assert: { that: "names | length == (total | int) // 10" }
