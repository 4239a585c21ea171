apiVersion: apps/v1
kind: Deployment
metadata:
  name: acsd
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: acsd}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: acsd}
    spec:
      automountServiceAccountToken: false
      # A Service's variables would start with ACSD_, as settings do.
      enableServiceLinks: false
      # The drain delay, then requests in flight, then the audit log's flush.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: acsd}
      containers:
        - name: acsd
          image: acsd
          args: [serve]
          env:
            - {name: ACSD_LISTEN, value: ":8484"}
            - {name: ACSD_POLICIES, value: /etc/acsd/policy}
            - {name: ACSD_TOKENS, value: /etc/acsd/tokens/tokens.yaml}
            - {name: ACSD_DRAIN_DELAY, value: 5s}
          ports:
            - {name: acsd, containerPort: 8484}
          startupProbe:
            httpGet: {path: /readyz, port: acsd}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: acsd}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: acsd}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: acsd-policy, mountPath: /etc/acsd/policy, readOnly: true}
            - {name: acsd-tokens, mountPath: /etc/acsd/tokens, readOnly: true}
      volumes:
        - {name: acsd-policy, configMap: {name: acsd-policy}}
        - {name: acsd-tokens, secret: {secretName: acsd-tokens}}
