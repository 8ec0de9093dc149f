# Changes an OpenShift MachineConfigPool while it is paused, so that its nodes are updated once and not once a change.
#
#   runbook play playbooks/machine-config-pool.yml -e pool=worker -e max_unavailable=2
#
# A second run changes nothing, and does not pause the pool.
- name: Change a machine config pool
  hosts: localhost
  gather_facts: false
  vars:
    pool: worker
    max_unavailable: 25%
    change:
      max_unavailable: "{{ max_unavailable }}"
      labels:
        custom-kubelet: enabled

  tasks:
    # A degraded pool stops the play here, with the cause.
    - name: Let any update in progress finish
      wait_for:
        kind: MachineConfigPool
        name: "{{ pool }}"
        timeout: 3600

    - name: See whether anything would change
      k8s_resource:
        kind: MachineConfigPool
        name: "{{ pool }}"
        params: "{{ change }}"
      check_mode: true
      register: rehearsal

    - name: Make the change
      when: rehearsal is changed
      block:
        - name: Pause the pool
          k8s_resource:
            kind: MachineConfigPool
            name: "{{ pool }}"
            params:
              paused: true

        - name: Change the pool
          k8s_resource:
            kind: MachineConfigPool
            name: "{{ pool }}"
            params: "{{ change }}"

      always:
        - name: Resume the pool
          k8s_resource:
            kind: MachineConfigPool
            name: "{{ pool }}"
            params:
              paused: false

    - name: Wait until every machine is updated
      wait_for:
        kind: MachineConfigPool
        name: "{{ pool }}"
        timeout: 3600
      register: updated

    - name: Report
      debug:
        msg: "{{ pool }} has {{ updated.resources[0].status.updatedMachineCount | default(0) }} updated machines"
