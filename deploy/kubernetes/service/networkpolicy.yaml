# Nothing goes out. Annotators, custom policies and a root at a URL need an egress rule of yours, and one for DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: acsd
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: acsd}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: acsd}]
      from:
        - podSelector:
            matchLabels: {acsd/client: "true"}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
