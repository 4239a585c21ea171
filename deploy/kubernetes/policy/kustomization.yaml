# The ConfigMap's name carries a hash, so a change is a rollout, and one that does not load never takes traffic.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: acsd-policy
    files: [manifest.yaml, agent.rego]
