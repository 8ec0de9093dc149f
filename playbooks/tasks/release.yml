# Brings up `version` beside whatever is running. Traffic moves only when every new pod is ready.

- name: Roll out {{ app }} {{ version }}
  kubernetes.core.k8s:
    template: deployment.yml.j2

- name: Wait until its pods are ready
  ansible.builtin.wait_for:
    api_version: apps/v1
    kind: Deployment
    namespace: "{{ app_namespace }}"
    label_selectors:
      - app={{ app }}
      - curr_version={{ version }}
    timeout: 120
  when: not ansible_check_mode

- name: Send the traffic to {{ version }}
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Service
      metadata:
        name: "{{ app }}"
      spec:
        selector:
          app: "{{ app }}"
          curr_version: "{{ version | string }}"
        ports:
          - name: http
            port: 80
