# Each case compiles a policy, and then either has problems or asks about a snapshot's x.

default mapping:
  policy:
    policy_set: |
      permit (principal == Agent::"bot", action == Action::"input", resource == PolicyTarget::"unspecified") unless { context has envelope };
      permit (principal, action == Action::"output", resource == PolicyTarget::"reply");
      permit (principal, action == Action::"pre_tool_call", resource is Tool);
      forbid (principal, action, resource == Tool::"shell");
      @id("later") forbid (principal, action, resource == Tool::"shell");
  asks:
    - {x: 1, want: allow}
    - {x: 1, want: deny no_matching_policy, input: {snapshot: {envelope: {agent: {id: other}}}}}
    - {x: 1, want: "runtime_error:policy_invocation_failed the Cedar principal needs an id", input: {snapshot: {}}}
    - {x: 1, want: allow, input: {intervention_point: output, policy_target: {kind: reply}}}
    - {x: 1, want: allow, input: {intervention_point: pre_tool_call, tool: {name: read}}}
    - {x: 1, want: deny policy3, input: {intervention_point: pre_tool_call, tool: {name: shell}}}
    - {x: 1, want: deny policy3, input: {intervention_point: pre_tool_call, snapshot: {envelope: {agent: {id: bot}}, tool_call: {name: shell}}}}
    - {x: 1, want: "runtime_error:policy_invocation_failed the Cedar resource", input: {intervention_point: pre_tool_call}}

annotations:
  policy:
    policy_set: |
      permit (principal, action, resource) when { context has annotations.ok && context.annotations.ok };
      permit (principal, action, resource) when { context has "annotations.flat" };
  asks:
    - {x: 1, want: allow, input: {annotations: {ok: true}}}
    - {x: 1, want: allow, input: {annotations: {flat: 1}}}
    - {x: 1, want: deny, input: {snapshot: {envelope: {agent: {id: bot}}, annotations: {ok: true}, annotations.flat: 1}}}

overrides:
  policy:
    policy_set: |
      permit (principal == App::User::"7", action == Action::"read", resource == Doc::"unspecified")
      when { context.agent == "bot" && context.limit == 5 && !(context has x) };
    query: {principal: 'Nobody::"n"', action: 'Action::"read"', context: {agent: $.envelope.agent.id, limit: 5}}
  binding: {principal: {type: App::User, id: $.x.user}, query: {resource: {type: Doc}}}
  asks:
    - {x: {user: 7}, want: allow}
    - {x: {user: SECRET}, want: deny}
    - {x: {}, want: "runtime_error:policy_invocation_failed the Cedar request needs $.x.user"}

envelope asked for:
  policy: {policy_set: &envelope 'permit (principal, action, resource) when { context.envelope.agent.id == "bot" };', query: {context: $snap}}
  asks: [{x: 1, want: allow}]

envelope left out:
  policy: {policy_set: *envelope}
  problems: ["add context: $snap"]

strictest advice:
  policy:
    policy_set: |
      permit (principal, action, resource);
      @advice("{\"verdict\": \"warn\", \"reason\": \"first\"}") permit (principal, action, resource) when { context.x.contains("warn") };
      @advice("{\"verdict\": \"warn\", \"reason\": \"second\"}") permit (principal, action, resource) when { context.x.contains("warn") };
      @advice("{\"verdict\": \"transform\", \"transform\": {\"path\": \"$policy_target\", \"value\": 1}}")
      permit (principal, action, resource) when { context.x.contains("one") };
      @advice("{\"verdict\": \"transform\", \"transform\": {\"path\": \"$target\", \"value\": 2}}")
      permit (principal, action, resource) when { context.x.contains("two") };
      @advice("{\"verdict\": \"escalate\", \"reason\": \"ask\"}") permit (principal, action, resource) when { context.x.contains("ask") };
      @id("no") forbid (principal, action, resource) when { context.x.contains("no") };
  asks:
    - {x: [], want: allow}
    - {x: [warn], want: warn first}
    - {x: [warn, two], want: transform}
    - {x: [one, two], want: "runtime_error:transform_invalid"}
    - {x: [warn, one, two, ask], want: escalate ask}
    - {x: [ask, "no"], want: deny no}

a failing permit denies:
  policy: {policy_path: p.cedar}
  files: {p.cedar: "\uFEFFpermit (principal, action, resource);\r\n\r\n// Why.\r\n@id(\"typo\")\r\npermit (principal, action, resource) when { context.x.y };\r\n"}
  asks:
    - {x: {y: true}, want: allow}
    - {x: {SECRET: 1}, want: 'runtime_error:policy_invocation_failed p.cedar:4: policy "typo" failed'}

entities and a directory:
  policy: {policy_path: rules, entities_path: entities.json}
  files:
    rules/a.cedar: permit (principal in Team::"ops", action, resource);
    rules/b/limit.cedar: forbid (principal, action, resource) when { context.x > principal.limit || context.x == principal.odd };
    rules/notes.json: "{}"
    entities.json: |
      [{"uid": {"type": "Agent", "id": "bot"}, "parents": [{"type": "Team", "id": "ops"}],
        "attrs": {"limit": {"__extn": {"fn": "decimal", "arg": "9.5"}}, "odd": {"__extn": {"fn": "decimal", "arg": "3.0"}}}}]
  asks: [{x: 9.5, want: allow}, {x: 9.51, want: deny policy1}, {x: 3, want: deny policy1}]

schema:
  policy: {policy_path: p.cedar, schema_path: s.cedarschema}
  files:
    s.cedarschema: &schema |
      entity Agent, PolicyTarget;
      action inbound;
      action input in [inbound] appliesTo {
        principal: Agent, resource: PolicyTarget, context: {x: {from: ipaddr, risk: decimal, role?: String}, unread: Long}
      };
    p.cedar: |
      permit (principal, action in Action::"inbound", resource) when { context.x.from.isInRange(ip("10.0.0.0/8")) };
      forbid (principal, action, resource) when { context.x.risk.greaterThan(decimal("0.5")) || context.x has role && context.x.role == "guest" };
  asks:
    - {x: {from: 10.1.2.3, risk: 0, extra: null}, want: allow}
    - {x: {from: 10.1.2.3, risk: "0.6"}, want: deny policy1}
    - {x: {from: 10.1.2.3, risk: 0, role: [guest]}, want: "runtime_error:policy_invocation_failed a value"}
    - {x: {from: SECRET, risk: 0}, want: "runtime_error:policy_invocation_failed a value"}
    - {x: {from: 10.1.2.3}, want: "runtime_error:policy_invocation_failed a value"}
    - {x: 1, want: "runtime_error:policy_invocation_failed the Cedar schema has no such action", input: {intervention_point: output}}

schema in JSON:
  policy: {policy_set: "permit (principal, action, resource) when { context.x };", schema_path: s.json}
  files:
    s.json: |
      {"": {"entityTypes": {"Agent": {}, "PolicyTarget": {}}, "actions": {"input": {"appliesTo": {
        "principalTypes": ["Agent"], "resourceTypes": ["PolicyTarget"], "context": {"type": "Record", "attributes": {"x": {"type": "Boolean"}}}}}}}}
  asks: [{x: true, want: allow}, {x: false, want: deny}]

schema refuses:
  policy: {policy_path: p.cedar, schema_path: s.cedarschema, entities_path: e.json}
  files:
    s.cedarschema: *schema
    p.cedar: forbid (principal, action, resource) when { context.x has role && context.x.rolle == "guest" };
    e.json: '[{"uid": {"type": "Agnet", "id": "a"}, "attrs": {}, "parents": []}]'
  problems: ['p.cedar:1: policy "policy0" does not fit the schema', "e.json:1: [0]: invalid Cedar entity"]

every problem at once:
  policy: {policy_path: p.cedar, entities_path: e.json, query: {principal: alice, contxt: $snap}}
  files:
    p.cedar: |
      permit (principal, action, resource)
      when { context.x === 1 };
      @advice("{\"verdict\": \"deny\"}") permit (principal, action, resource);
      @advice("{\"verdict\": \"transform\"}") permit (principal, action, resource);
      @advice("{\"verdict\": \"transform\", \"transform\": {\"path\": \"$snap.x\", \"value\": 1}}") permit (principal, action, resource);
      @id("runtime_error:x") forbid (principal, action, resource);
      forbid (principal, action, resource) when { context.x > decimal("1") };
    e.json: |
      [{"uid": {"type": "A", "id": "a"}, "attrs": {}, "parents": []},
       {"uid": {"type": "A", "id": "a"}, "attrs": {}, "parents": []},
       {"uid": {"type": "A", "id": "b"}, "atrs": {}}]
  problems:
    - "p.cedar:2: invalid Cedar"
    - 'p.cedar:3: policy "policy0" has invalid advice'
    - 'p.cedar:4: policy "policy1" gives an invalid verdict'
    - "must start with $policy_target"
    - "p.cedar:6: "
    - "has an invalid decimal"
    - 'e.json:2: [1]: A::"a" is defined twice'
    - 'e.json:3: [2].atrs: unknown member; did you mean "attrs"'
    - "principal: must be a path"
    - 'did you mean "context"'

a carriage return ends a comment:
  policy: {policy_set: "permit (principal, action, resource);\r// Why.\rforbid (principal, action, resource) when { context.x };"}
  asks: [{x: true, want: deny policy1}, {x: false, want: allow}]

misspellings that would allow:
  policy:
    policy_set: |
      @advise("{\"verdict\": \"escalate\"}") permit (principal, action, resource);
      forbid (principal, action in [Action::"input", Action::"pre_toolcall"], resource);
  problems: ["did you mean @advice?", 'line 2: policy "policy1" names Action::"pre_toolcall", which is no checkpoint; did you mean "pre_tool_call"']

names that are meant:
  policy: {policy_set: '@owner("ops") permit (principal, action == Action::"inputs", resource);'}
  binding: {action: $.x}
  asks: [{x: inputs, want: allow}, {x: input, want: deny}]

nothing to run:
  policy: {policy_set: "// Later."}
  problems: [holds no Cedar policy]

inline files:
  inline: true
  policy: {policy_path: p.cedar, entities_path: e.json, schema_path: s.json}
  problems: ["policy_path: an inline manifest cannot", "entities_path: an inline manifest cannot", "schema_path: an inline manifest cannot"]
