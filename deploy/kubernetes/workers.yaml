apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 3
  # A new one joins before an old one is drained.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: &labels {app.kubernetes.io/name: collizone, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: *labels
    spec:
      # Keep it above drain_timeout.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      # They would be variables that start with COLLIZONE_, as settings do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: worker
          image: collizone
          args: [worker, --join, "tls+tcp://collizone:7460"]
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            # A thread for each core that is asked for.
            - name: COLLIZONE_WORKERS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
            - {name: COLLIZONE_LISTEN, value: "tls+tcp://0.0.0.0:7461"}
            - {name: COLLIZONE_ADVERTISE, value: "tls+tcp://$(POD_IP):7461"}
            - {name: COLLIZONE_HTTP, value: "https://0.0.0.0:9460"}
            - {name: COLLIZONE_TOKEN_FILE, value: /etc/collizone/worker.token}
            - {name: COLLIZONE_TLS_CA, value: /etc/collizone/ca.crt}
            - {name: COLLIZONE_TLS_CERT, value: /etc/collizone/worker.crt}
            - {name: COLLIZONE_TLS_KEY, value: /etc/collizone/worker.key}
          ports:
            - {name: peers, containerPort: 7461}
            - {name: https, containerPort: 9460}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 5
            timeoutSeconds: 3
          # Not /healthz, which fails while the coordinator is away. A process with a stuck thread exits by itself.
          livenessProbe:
            tcpSocket: {port: peers}
            periodSeconds: 10
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/collizone, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: worker, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: collizone, app.kubernetes.io/component: worker}
---
# Only the service's own processes have any business on a worker's port for peers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: collizone, app.kubernetes.io/component: worker}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: collizone}
      ports: [{port: peers}]
    - ports: [{port: https}]
