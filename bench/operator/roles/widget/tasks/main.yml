- name: Work out the names
  set_fact:
    widget: "{{ ansible_operator_meta.name }}"
    place: "{{ ansible_operator_meta.namespace }}"

- name: Keep the settings
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: { name: "{{ widget }}", namespace: "{{ place }}" }
      data: { size: "{{ widget_size | string }}" }

- name: Keep the key
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata: { name: "{{ widget }}", namespace: "{{ place }}" }
      data: { key: "{{ widget | b64encode }}" }

- name: Keep the account
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ServiceAccount
      metadata: { name: "{{ widget }}", namespace: "{{ place }}" }

- name: Read the settings back
  kubernetes.core.k8s_info: { kind: ConfigMap, name: "{{ widget }}", namespace: "{{ place }}" }
  register: settings
  failed_when: settings.resources | length != 1
