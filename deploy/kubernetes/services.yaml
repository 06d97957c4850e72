# The front door, which keeps each client's address with one pod.
apiVersion: v1
kind: Service
metadata:
  name: belay
spec:
  selector: { app.kubernetes.io/name: belay }
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: { timeoutSeconds: 86400 }
  ports:
    - { name: https, port: 443, targetPort: https }
---
# Gives each pod its own name, which lasts while it drains.
apiVersion: v1
kind: Service
metadata:
  name: belay-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: belay }
  ports:
    - { name: https, port: 443, targetPort: https }
    - { name: ssh, port: 22, targetPort: ssh }
