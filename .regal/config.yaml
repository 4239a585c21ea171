project:
  roots:
    - policies/lib
rules:
  idiomatic:
    directory-package-mismatch:
      # A bundle is a directory called policy, whatever its package.
      ignore:
        files: ["**/policy/*.rego"]
