version: 2
project_name: acsd

builds:
  - main: ./cmd/acsd
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs, deploy/systemd, deploy/kubernetes, deploy/prometheus, deploy/grafana, deploy/haproxy]

checksum:
  name_template: checksums.txt

# CHANGELOG.md says what changed.
changelog:
  disable: true
