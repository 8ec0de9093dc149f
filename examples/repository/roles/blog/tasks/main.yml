- name: Create the namespace
  kubernetes.core.k8s:
    kind: Namespace
    name: "{{ blog_namespace }}"

- name: Deploy the blog
  kubernetes.core.k8s:
    namespace: "{{ blog_namespace }}"
    template: deployment.yml.j2
    wait: true

- name: Restart its pods
  kubernetes.core.k8s:
    kind: Pod
    namespace: "{{ blog_namespace }}"
    label_selector: [app=blog]
    state: absent
  when: blog_restart
