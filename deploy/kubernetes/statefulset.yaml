apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: belay
spec:
  serviceName: belay-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: belay }
  template:
    metadata:
      labels: { app.kubernetes.io/name: belay }
    spec:
      # Commands run unattended here, so the pod holds no key to the cluster.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 130
      securityContext:
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: belay
          image: belay
          args: [--tls-cert, /etc/belay/tls.crt, --tls-key, /etc/belay/tls.key, --drain, 2m]
          ports:
            - { name: https, containerPort: 443 }
            - { name: ssh, containerPort: 22 }
          envFrom:
            - secretRef: { name: belay }
          env:
            # Required, since a key that belay makes would differ from pod to pod.
            - name: API_KEY
              valueFrom:
                secretKeyRef: { name: belay, key: API_KEY }
            - name: POD
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: NAMESPACE
              valueFrom:
                fieldRef: { fieldPath: metadata.namespace }
            - { name: PORT, value: "443" }
            # A card names the pod that gave it, so an A2A client stays with its conversations.
            - { name: AGENT_URL, value: "https://$(POD).belay-pods.$(NAMESPACE).svc/" }
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: { cpu: 500m, memory: 512Mi, ephemeral-storage: 1Gi }
            limits: { cpu: "2", memory: 2Gi, ephemeral-storage: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              # What apt and sshd need.
              add: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, NET_BIND_SERVICE, SETGID, SETUID, SYS_CHROOT]
          volumeMounts:
            - { name: home, mountPath: /root }
            - { name: tls, mountPath: /etc/belay, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: belay-tls, defaultMode: 0400 }
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
