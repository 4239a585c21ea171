# Makes the service speak TLS, with the kubernetes.io/tls Secret acsd-tls.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: acsd
      spec:
        template:
          spec:
            containers:
              - name: acsd
                env:
                  - {name: ACSD_TLS_CERT, value: /etc/acsd/tls/tls.crt}
                  - {name: ACSD_TLS_KEY, value: /etc/acsd/tls/tls.key}
                startupProbe: {httpGet: {scheme: HTTPS}}
                readinessProbe: {httpGet: {scheme: HTTPS}}
                livenessProbe: {httpGet: {scheme: HTTPS}}
                volumeMounts:
                  - {name: acsd-tls, mountPath: /etc/acsd/tls, readOnly: true}
            volumes:
              - {name: acsd-tls, secret: {secretName: acsd-tls}}
