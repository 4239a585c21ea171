# Stands for your agent, which calls http://localhost:8484 with a token of its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  labels: {acsd/sidecar: "true"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
    spec:
      containers:
        - name: agent
          image: registry.example.com/agent:your-tag
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
