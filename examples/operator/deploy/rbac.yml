apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator
rules:
  - apiGroups: [sites.example.com]
    resources: [websites]
    verbs: [get, list, watch]
  - apiGroups: [sites.example.com]
    resources: [websites/status]
    verbs: [get, update, patch]
  # What the role writes. `list` and `watch` let the operator repair it.
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch]
  # Failures and recoveries, for `kubectl describe website`.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # For --metrics-require-rbac.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: website-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: website-operator }
subjects:
  - { kind: ServiceAccount, name: website-operator, namespace: website-operator }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: leader-election
  namespace: website-operator
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: leader-election
  namespace: website-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election }
subjects:
  - { kind: ServiceAccount, name: website-operator, namespace: website-operator }
