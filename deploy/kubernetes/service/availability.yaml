apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: acsd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: acsd}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: acsd
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: acsd}
