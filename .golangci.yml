version: "2"

run:
  build-tags: [e2e]
  allow-serial-runners: true

formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: acsd

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, gosec, misspell, noctx, promlinter, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # Tests run commands and write files of their own making, and seed their randomness.
      - path: (_test\.go|^e2e/|^bench/)
        linters: [gosec]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G103 # unsafe, which depguard confines to internal/value
        - G304 # reading the files that an operator names is the job
    depguard:
      # A request flows down docs/architecture.md's table once, and never back up.
      rules:
        unsafe:
          files: ["!**/internal/value/value.go", "!$test"]
          deny: [{pkg: unsafe}]
        value:
          files: ["**/internal/value/**", "**/internal/pattern/**", "!$test"]
          deny: [{pkg: acsd/}]
        basics:
          files: ["**/internal/verdict/**", "**/internal/source/**", "!$test"]
          list-mode: lax
          allow: [acsd/internal/value]
          deny: [{pkg: acsd/}]
        manifest:
          files: ["**/internal/manifest/**", "**/internal/schema/**", "**/internal/grant/**", "!$test"]
          deny: [{pkg: acsd/internal/dispatcher}, {pkg: acsd/internal/annotator}, {pkg: acsd/internal/checkpoints}]
        dispatcher:
          files: ["**/internal/dispatcher/**", "**/internal/annotator/**", "!$test"]
          deny: [{pkg: acsd/internal/checkpoints}, {pkg: acsd/internal/store}, {pkg: acsd/internal/telemetry}]
        checkpoints:
          files: ["**/internal/checkpoints/**", "!$test"]
          deny: [{pkg: acsd/internal/store}, {pkg: acsd/internal/telemetry}, {pkg: acsd/internal/dispatcher/}]
        store:
          files: ["**/internal/store/**", "**/internal/engine/**", "!$test"]
          deny: [{pkg: acsd/internal/telemetry}, {pkg: acsd/internal/server}]
        telemetry:
          files: ["**/internal/telemetry/**", "**/internal/access/**", "!$test"]
          deny: [{pkg: acsd/internal/server}]
