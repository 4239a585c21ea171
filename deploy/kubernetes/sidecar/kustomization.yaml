# Adds acsd to each Deployment labelled acsd/sidecar: "true". It needs the Secret acsd-tokens; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [../policy]
patches:
  - path: sidecar.yaml
    target: {kind: Deployment, labelSelector: acsd/sidecar=true}
