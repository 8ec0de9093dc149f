# A release that can be previewed, that removes what it no longer declares, and that rolls itself back if it fails.
#
#   export KUBECONFIG=$(runbook sandbox up)
#   runbook play playbooks/release.yml
#   runbook play playbooks/release.yml -e '{components: [web]}' --check --diff    # the worker would be pruned
#   runbook play playbooks/release.yml -e image=never-ready -e rollout_timeout=3  # fails, and is rolled back

- name: Release the store
  hosts: localhost
  gather_facts: false

  vars:
    app: store
    app_namespace: store
    image: nginx:stable-alpine
    components: [web, worker]
    rollout_timeout: 120

  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: Release
      block:
        - name: Roll out each component
          kubernetes.core.k8s:
            template: component.yml.j2
            namespace: "{{ app_namespace }}"
            apply: true
            wait: true
            wait_timeout: "{{ rollout_timeout }}"
          loop: "{{ components }}"
          loop_control:
            loop_var: component

      rescue:
        - name: Roll the release back
          k8s_undo:
            wait: true

        - name: Stop
          ansible.builtin.fail:
            msg: The release failed, and was rolled back

    - name: Remove what is no longer part of it
      k8s_prune:
        namespace: "{{ app_namespace }}"
        label_selectors:
          - app.kubernetes.io/part-of={{ app }}
