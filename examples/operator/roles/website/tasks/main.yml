# `pageTitle` in a Website's spec arrives as `page_title`. What these tasks create belongs to that Website.
- name: Publish the page
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{{ website_name }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
        labels: "{{ website_labels }}"
      data:
        index.html: "<h1>{{ page_title | escape }}</h1>"

- name: Serve it
  kubernetes.core.k8s:
    namespace: "{{ ansible_operator_meta.namespace }}"
    template: server.yml.j2

- name: Report its address
  operator_sdk.util.k8s_status:
    api_version: sites.example.com/v1
    kind: Website
    name: "{{ website_name }}"
    namespace: "{{ ansible_operator_meta.namespace }}"
    status:
      url: "http://{{ website_name }}.{{ ansible_operator_meta.namespace }}.svc"
