# acsd, Prometheus and Grafana on one machine. docs/deploy.md says how to fill ./secrets first.
name: acsd
services:
  acsd:
    build: ../..
    environment:
      ACSD_TOKENS: /etc/acsd/tokens/tokens.yaml
    volumes:
      # The directory, since a mounted file would not follow a token's revocation by rename.
      - ./secrets/tokens:/etc/acsd/tokens:ro
    ports: ["127.0.0.1:8484:8484"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 512m
    stop_grace_period: 40s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    secrets: [metrics-token]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/acsd.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/acsd.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
    secrets: [grafana-password]
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

secrets:
  metrics-token: {file: ./secrets/metrics-token}
  grafana-password: {file: ./secrets/grafana-password}

volumes:
  prometheus:
