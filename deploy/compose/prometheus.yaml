global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: acsd
    authorization: {credentials_file: /run/secrets/metrics-token}
    static_configs:
      - targets: ["acsd:8484"]
