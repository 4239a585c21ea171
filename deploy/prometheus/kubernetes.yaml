# Scrapes every acsd container, replicated or sidecar. Prometheus needs to list and watch pods.
rule_files: [rules.yaml]
scrape_configs:
  - job_name: acsd
    authorization: {credentials_file: /run/secrets/metrics-token}
    kubernetes_sd_configs:
      - role: pod
        # Whoever can make a pod in these namespaces can be sent the token.
        namespaces: {names: [agents]}
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_container_port_name, __meta_kubernetes_pod_phase]
        regex: acsd;Running
      # A job for each workload, since each may have a policy of its own.
      - target_label: job
        source_labels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_label_app_kubernetes_io_name]
        separator: /
        replacement: acsd/$1
      - target_label: instance
        source_labels: [__meta_kubernetes_pod_name]
