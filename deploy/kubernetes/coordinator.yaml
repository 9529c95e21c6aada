apiVersion: v1
kind: Service
metadata:
  name: collizone
  labels: &labels {app.kubernetes.io/name: collizone, app.kubernetes.io/component: coordinator}
spec:
  selector: *labels
  # There is no other pod to go to, and after a restart its clients should not wait for a probe.
  publishNotReadyAddresses: true
  ports:
    - {name: service, port: 7460, targetPort: service}
    - {name: https, port: 9460, targetPort: https}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  # A service has exactly one.
  replicas: 1
  serviceName: collizone
  selector:
    matchLabels: &labels {app.kubernetes.io/name: collizone, app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: *labels
    spec:
      # Keep it above shutdown_timeout.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      # They would be variables that start with COLLIZONE_, as settings do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: collizone
          args: [serve, --workers, "0", --data, /var/lib/collizone]
          env:
            - {name: COLLIZONE_LISTEN, value: "tls+tcp://0.0.0.0:7460"}
            - {name: COLLIZONE_HTTP, value: "https://0.0.0.0:9460"}
            - {name: COLLIZONE_TOKENS, value: /etc/collizone/tokens}
            - {name: COLLIZONE_TLS_CA, value: /etc/collizone/ca.crt}
            - {name: COLLIZONE_TLS_CERT, value: /etc/collizone/coordinator.crt}
            - {name: COLLIZONE_TLS_KEY, value: /etc/collizone/coordinator.key}
            - {name: COLLIZONE_TLS_WORKER_NAME, value: worker}
            - {name: COLLIZONE_SHUTDOWN_TIMEOUT, value: "110"}
          ports:
            - {name: service, containerPort: 7460}
            - {name: https, containerPort: 9460}
          # Ten minutes to read a large store.
          startupProbe:
            httpGet: &health {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 300
          readinessProbe: {httpGet: *health, periodSeconds: 10, timeoutSeconds: 3}
          # Two minutes, since a very large edit can keep it busy for longer than /healthz waits.
          livenessProbe: {httpGet: *health, periodSeconds: 10, timeoutSeconds: 3, failureThreshold: 12}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/collizone, readOnly: true}
            - {name: data, mountPath: /var/lib/collizone}
            - {name: spool, mountPath: /tmp}
      volumes:
        # For the checkpoints of large worlds, which would otherwise stay in memory.
        - {name: spool, emptyDir: {}}
        - name: secrets
          secret: {secretName: coordinator, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
