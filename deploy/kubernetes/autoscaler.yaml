apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: belay
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: belay }
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    # A pod's conversations go with it, so it is removed only after a quiet hour.
    scaleDown:
      stabilizationWindowSeconds: 3600
