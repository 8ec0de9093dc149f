# Releases a version of a web shop beside the running one, moves the traffic over, and retires the rest.
#
#   runbook play playbooks/site.yml --sandbox
#
# With a sandbox that stays up, a second run changes nothing, and a new version retires this one:
#
#   export KUBECONFIG=$(runbook sandbox up)
#   runbook play playbooks/site.yml
#   runbook play playbooks/site.yml -e app_version=1.2.0 --diff

- name: Release the shop
  hosts: localhost
  gather_facts: false

  vars:
    app: shop
    app_namespace: shop
    app_version: 1.1.0
    app_image: nginx:stable-alpine
    app_replicas: 3
    other_versions:
      - app={{ app }}
      - curr_version notin ({{ app_version }})

  module_defaults:
    group/kubernetes.core.k8s:
      namespace: "{{ app_namespace }}"

  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: See what is installed
      kubernetes.core.k8s_info:
        api_version: apps/v1
        kind: Deployment
        label_selectors:
          - app={{ app }}
      register: installed

    - name: Plant an older release, so that there is something to retire
      ansible.builtin.include_tasks: tasks/release.yml
      vars:
        version: 1.0.0
      when: installed.resources | length == 0

    - name: Release {{ app_version }}
      ansible.builtin.include_tasks: tasks/release.yml
      vars:
        version: "{{ app_version }}"

    # `notin` also finds the Deployments that have no version label at all.
    - name: Find the Deployments at other versions
      kubernetes.core.k8s_info:
        api_version: apps/v1
        kind: Deployment
        label_selectors: "{{ other_versions }}"
      register: old_deployments

    - name: Retire them
      kubernetes.core.k8s:
        state: absent
        api_version: apps/v1
        kind: Deployment
        name: "{{ item.metadata.name }}"
      loop: "{{ old_deployments.resources }}"
      loop_control:
        label: "{{ item.metadata.name }}"

    # A preview has changed nothing, so it has nothing to verify.
    - name: Verify
      when: not ansible_check_mode
      block:
        - name: Wait until their pods are gone
          ansible.builtin.wait_for:
            kind: Pod
            namespace: "{{ app_namespace }}"
            label_selectors: "{{ other_versions }}"
            state: absent
            timeout: 120

        - name: See what is left
          kubernetes.core.k8s_info:
            api_version: apps/v1
            kind: Deployment
            label_selectors:
              - app={{ app }}
          register: remaining

        - name: Check that only {{ app_version }} is running
          ansible.builtin.assert:
            that:
              - remaining.resources | map(attribute='metadata.labels.curr_version') | list == [app_version | string]
              - remaining.resources[0].status.readyReplicas == app_replicas | int
            success_msg: >-
              {{ app }} {{ app_version }} has {{ app_replicas }} ready pods.
              Retired: {{ old_deployments.resources | map(attribute='metadata.name') | join(', ') or 'nothing' }}.
