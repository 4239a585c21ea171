# Replicas of acsd behind a Service. They need the Secret acsd-tokens; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../policy, deployment.yaml, service.yaml, availability.yaml, networkpolicy.yaml]
