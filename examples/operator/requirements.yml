collections:
  - name: kubernetes.core
  - name: operator_sdk.util
