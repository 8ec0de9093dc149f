- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: { name: "{{ service }}", namespace: "{{ ns }}" }
      data: { settings.json: "{{ {'name': service, 'port': 8080} | to_json }}" }
  register: config
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata: { name: "{{ service }}", namespace: "{{ ns }}" }
      data: { token: "{{ service | hash('sha256') | b64encode }}" }
- kubernetes.core.k8s:
    wait: true
    wait_sleep: 1
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: "{{ service }}", namespace: "{{ ns }}" }
      spec:
        replicas: 2
        selector: { matchLabels: { app: "{{ service }}" } }
        template:
          metadata:
            labels: { app: "{{ service }}" }
            annotations: { config: "{{ config.result.data | to_json | hash('sha1') }}" }
          spec: { containers: [{ name: main, image: busybox }] }
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Service
      metadata: { name: "{{ service }}", namespace: "{{ ns }}" }
      spec: { selector: { app: "{{ service }}" }, ports: [{ port: 80, targetPort: 8080 }] }
- kubernetes.core.k8s_info:
    kind: Pod
    namespace: "{{ ns }}"
    label_selectors: ["app in ({{ service }})"]
  register: pods
- assert: { that: "pods.resources | length == 2" }
