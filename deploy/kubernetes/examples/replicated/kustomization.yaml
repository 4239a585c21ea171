apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: agents
resources: [../../service]
images:
  - {name: acsd, newName: registry.example.com/acsd, newTag: your-tag}
