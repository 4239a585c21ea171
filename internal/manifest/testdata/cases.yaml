# Each case loads m.yaml. Its files are also served below https://example.com/.
# VERSION and MINIMAL stand for one line and for three, and PIN(name) for a file's SHA-256.
# A problem is its place, and a part of its message.

minimal:
  files: {m.yaml: "MINIMAL\n"}
  defines: p input

not an object:
  files: {m.yaml: "- a\n"}
  problems: ["m.yaml:1: must be an object"]

nothing defined:
  files: {m.yaml: "agent_control_specification_version: 0.3.2\n"}
  problems: ["m.yaml:1: is not supported", "m.yaml:1: bind at least one", "m.yaml:1: define at least one"]

every problem at once:
  files:
    m.yaml: |
      VERSION
      tool: {}
      policies:
        egress: {type: rego}
        other: {type: regoo}
      tools: {send: text}
      annotators: {risk: {type: llm}}
      intervention_points:
        input:
          policy_target: $pi.snapshot
          policy: {id: egres}
          policy_target_kind: " "
          annotations:
            risk: {from: $pi.annotations.risk}
            rsik: {from: $target}
        output:
          policy_target: $.a[-1]
          policy: egress
      approval: {on_timeout: wait, timeout_seconds: 0, default_resolver: desk, resolvers: {dusk: {}}}
  problems:
    - 'm.yaml:2: did you mean "tools"'
    - 'm.yaml:5: did you mean "rego"'
    - "m.yaml:6: must be of type object"
    - "m.yaml:10: cannot start at $pi"
    - 'm.yaml:11: did you mean "egress"'
    - "m.yaml:12: must not be blank"
    - "m.yaml:14: do not exist yet"
    - "m.yaml:15: a path starts with"
    - 'm.yaml:15: did you mean "risk"'
    - "m.yaml:17: expected .name"
    - "m.yaml:18: must bind a policy"
    - 'm.yaml:19: did you mean "dusk"'
    - "m.yaml:19: choose from deny"
    - "m.yaml:19: type: is missing"
    - "m.yaml:19: above zero"

version 0.4:
  files:
    m.yaml: |
      agent_control_specification_version: 0.4.0-alpha.1
      policies: {p: {type: test}}
      annotators: {b: {type: llm}, a: {type: llm}}
      intervention_points: {input: {policy_target: $.target, policy: {id: p}, annotations: {b: {from: $target}, a: {from: $target.content}}}}
  defines: p input+a+b

a diamond adds up:
  files:
    m.yaml: "VERSION\nextends: [a.yaml, sub/b.yaml]\nmetadata: {team: {lead: x}}\ntools: {t: {data: ./x}}"
    a.yaml: "VERSION\nextends: [base.yaml]\nannotators: {r: {type: llm}}\nintervention_points: {input: {annotations: {r: {from: $}}}}"
    sub/b.yaml: "VERSION\nextends: [../base.yaml]\nmetadata: {team: {size: 2}}\ntools: {t: {data: ./x}}"
    base.yaml: "MINIMAL\n"
  defines: p t input+r

a child cannot change its parent:
  files:
    base.yaml: "MINIMAL\nmetadata: {name: a}"
    m.yaml: |
      agent_control_specification_version: 0.3.0-alpha
      extends: [base.yaml]
      metadata: {name: b}
      policies: {p: {type: rego}}
      intervention_points: {input: {policy_target: $.other}}
  problems: ["m.yaml:1: conflicts with base.yaml:1", "m.yaml:3: conflicts", "m.yaml:4: conflicts with base.yaml:2", "m.yaml:5: conflicts with base.yaml:3"]

the same words name other files:
  files:
    sub/base.yaml: |
      VERSION
      policies: {p: {type: rego, bundle: policy}, q: {type: rego, bundle: /policy}}
      tools: {t: {args_schema: t.json}}
      intervention_points: {input: {policy_target: $, policy: {id: p, snapshot_schema: s.json}}}
      approval: {resolvers: {desk: {type: signed_grant, keys: [desk.pub]}}}
    m.yaml: |
      VERSION
      policies: {p: {type: rego, bundle: policy}, q: {type: rego, bundle: /policy}}
      tools: {t: {args_schema: t.json}}
      intervention_points: {input: {policy_target: $, policy: {id: p, snapshot_schema: s.json}}}
      approval: {resolvers: {desk: {type: signed_grant, keys: [desk.pub]}}}
      extends: [sub/base.yaml]
  problems: ["m.yaml:2: policies.p: conflicts", "m.yaml:3: conflicts", "m.yaml:4: conflicts", "m.yaml:5: conflicts"]

parents that cannot be used:
  files:
    m.yaml: |
      VERSION
      extends:
        - loop.yaml
        - absent.yaml
        - ../outside.yaml
        - 7
        - http://example.com/base.yaml
        - https://example.com/absent.yaml?token=SECRET
        - {url: base.yaml}
    loop.yaml: "VERSION\nextends: [m.yaml]"
  problems:
    - "loop.yaml:2: forms a cycle"
    - "m.yaml:4: no such file"
    - "m.yaml:5: directory of the top manifest"
    - "m.yaml:6: must be of type string"
    - "m.yaml:7: must be an https:// URL"
    - "m.yaml:8: 404"
    - "m.yaml:9: must be an https:// URL"

a URL's parents are relative to it:
  files:
    m.yaml: "VERSION\nextends: [{url: 'https://example.com/org/a.yaml', sha256: PIN(org/a.yaml)}]"
    org/a.yaml: "VERSION\nextends: [base.yaml]\ntools: {t: {args_schema: {type: object}, data: note}}"
    org/base.yaml: "MINIMAL\n"
  defines: p t input

every pin is checked:
  files:
    m.yaml: "VERSION\nextends:\n- https://example.com/org.yaml\n- {url: 'https://example.com/org.yaml', sha256: PIN(other.yaml)}"
    org.yaml: "MINIMAL\n"
    other.yaml: other
  problems: ["m.yaml:4: does not match its pin"]

a URL reaches nothing local:
  files:
    m.yaml: "VERSION\nextends: ['https://example.com/org.yaml?token=SECRET', 'https://example.com/up.yaml']"
    up.yaml: "VERSION\nextends: ['file:///base.yaml']"
    org.yaml: |
      VERSION
      policies:
        a: {type: rego, bundle: ./policy}
        b: {type: cedar, policy_path: p.cedar}
        c: {type: custom, api_key_env: KEY}
      tools: {t: {args_schema: t.json}}
      annotators: {r: {type: llm, system_prompt_file: /prompt}}
      approval: {resolvers: {desk: {type: signed_grant, revoked: r.yaml}}}
      intervention_points:
        input: {policy: {id: a, data_paths: [d.json]}}
        output: {policy: {id: a, snapshot_schema: s.json}}
        agent_startup: {annotations: {r: {aws_session_token_env: KEY}}}
  problems:
    - "https://example.com/org.yaml:3: cannot name a file"
    - "https://example.com/org.yaml:4: cannot name a file"
    - "https://example.com/org.yaml:5: cannot read the environment"
    - "https://example.com/org.yaml:6: cannot name a file"
    - "https://example.com/org.yaml:7: cannot name a file"
    - "https://example.com/org.yaml:8: cannot name a file"
    - "https://example.com/org.yaml:10: cannot name a file"
    - "https://example.com/org.yaml:11: cannot name a file"
    - "https://example.com/org.yaml:12: cannot read the environment"
    - "https://example.com/up.yaml:2: must be an https:// URL"

a pinned chain may name a bundle:
  files:
    m.yaml: &pinned "VERSION\nextends: [{url: 'https://example.com/org.yaml', sha256: PIN(org.yaml)}]"
    org.yaml: "VERSION\nextends: [{url: root.yaml, sha256: PIN(root.yaml)}]\npolicies: {q: {type: rego, bundle_url: {}}}"
    root.yaml: "MINIMAL\n"
  defines: p q input

a chain with a gap may not:
  files:
    m.yaml: *pinned
    org.yaml: "VERSION\nextends: [root.yaml]\npolicies: {q: {type: rego, bundle_url: {}}}"
    root.yaml: "MINIMAL\n"
  problems: ["https://example.com/org.yaml:3: only if every manifest URL has a pin"]

a file always may:
  files:
    m.yaml: "VERSION\nextends: ['https://example.com/root.yaml']\npolicies: {q: {type: rego, bundle_url: {}}}"
    root.yaml: "MINIMAL\n"
  defines: p q input
