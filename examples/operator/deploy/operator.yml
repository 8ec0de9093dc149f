apiVersion: v1
kind: Namespace
metadata:
  name: website-operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: website-operator
  namespace: website-operator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: website-operator
  namespace: website-operator
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: website-operator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: website-operator }
    spec:
      serviceAccountName: website-operator
      # Longer than --graceful-shutdown-timeout, so that the Lease is released.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: operator
          image: website-operator:latest
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
            - --leader-election-id=website-operator
            - --metrics-secure
            - --metrics-require-rbac
          env:
            - { name: ANSIBLE_GATHERING, value: explicit }
          ports:
            - { name: metrics, containerPort: 8443 }
          livenessProbe:
            httpGet: { path: /healthz, port: 6789 }
          readinessProbe:
            httpGet: { path: /readyz, port: 6789 }
            periodSeconds: 2
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
