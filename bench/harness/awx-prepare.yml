# Makes what ansible-operator would find: the CRDs, a namespace, and the custom resource, marked as running.
- hosts: localhost
  gather_facts: false
  vars:
    resource: "{{ lookup('file', case ~ '/cr.yml') | from_yaml }}"
  tasks:
    - kubernetes.core.k8s:
        src: "{{ item }}"
        wait: true
        wait_condition: { type: Established }
      loop: "{{ crds }}"
    - kubernetes.core.k8s: { kind: Namespace, name: "{{ ns }}" }
    - kubernetes.core.k8s:
        definition: "{{ lookup('file', case ~ '/setup.yml') | replace('$NAMESPACE', ns) }}"
    - kubernetes.core.k8s: { definition: "{{ resource }}", namespace: "{{ ns }}" }
    - operator_sdk.util.k8s_status:
        api_version: "{{ resource.apiVersion }}"
        kind: "{{ resource.kind }}"
        name: "{{ resource.metadata.name }}"
        namespace: "{{ ns }}"
        conditions: [{ type: Running, status: "True", reason: Running, message: Running reconciliation }]
      register: marked
