replicas: 1
image: nginxinc/nginx-unprivileged:1.27-alpine
website_name: "{{ ansible_operator_meta.name }}"
website_labels:
  app.kubernetes.io/name: website
  app.kubernetes.io/instance: "{{ website_name }}"
