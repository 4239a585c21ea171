project:
  roots:
    - policies/lib
rules:
  idiomatic:
    directory-package-mismatch:
      exclude-test-suffix: true
      # A bundle is a directory called policy, whatever its package.
      ignore:
        files: ["**/policy/*.rego"]
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    external-reference:
      # Checks read the input themselves: passed as an argument, a missing field would make the call vanish.
      level: ignore
    rule-length:
      max-rule-length: 30
      # A test may be a long table.
      max-test-rule-length: 120
  testing:
    print-or-trace-call:
      # A failing table prints the row that failed.
      ignore:
        files: ["*_test.rego"]
