apiVersion: 1
providers:
  - {name: acsd, type: file, options: {path: /etc/grafana/dashboards}}
