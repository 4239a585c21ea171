apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # An init container that restarts is ready before the agent starts, and stops after it, so it needs no drain delay.
      initContainers:
        - name: acsd
          restartPolicy: Always
          image: acsd
          args: [serve]
          env:
            # Not loopback, which neither the kubelet nor Prometheus could reach.
            - {name: ACSD_LISTEN, value: ":8484"}
            - {name: ACSD_POLICIES, value: /etc/acsd/policy}
            - {name: ACSD_TOKENS, value: /etc/acsd/tokens/tokens.yaml}
          ports:
            - {name: acsd, containerPort: 8484}
          startupProbe:
            httpGet: {path: /readyz, port: 8484}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: 8484}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: 8484}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {cpu: "1", memory: 256Mi}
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
