# An account with a flow schema of its own, so that the API server counts its requests apart from the controllers'.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        definition:
          - apiVersion: v1
            kind: ServiceAccount
            metadata: { name: bench, namespace: default }
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRoleBinding
            metadata: { name: bench }
            roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
            subjects: [{ kind: ServiceAccount, name: bench, namespace: default }]
          - apiVersion: flowcontrol.apiserver.k8s.io/v1
            kind: FlowSchema
            metadata: { name: bench }
            spec:
              priorityLevelConfiguration: { name: exempt }
              matchingPrecedence: 2
              rules:
                - subjects: [{ kind: ServiceAccount, serviceAccount: { name: bench, namespace: default } }]
                  nonResourceRules: [{ verbs: ["*"], nonResourceURLs: ["*"] }]
                  resourceRules:
                    - { verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true }
    - wait_for:
        api_version: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        name: bench
        condition: { type: Dangling, status: "False" }
