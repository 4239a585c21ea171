openapi: 3.1.0
info:
  title: acsd
  version: "1"
  summary: Decides what an AI agent may do, by the Agent Control Specification 0.3.1-beta.
  description: |
    Every answer on a decision route is a verdict. Status 200 means that the runtime
    reached one, fail-closed denies included. Any other status means that it refused
    first, and the body is still a deny with a reserved reason.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security:
  - {}
  - bearer: []
paths:
  /v1/checkpoints/{checkpoint}:
    post:
      operationId: decide
      summary: Decide one step of an agent
      parameters:
        - $ref: "#/components/parameters/checkpoint"
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
        - $ref: "#/components/parameters/policyInput"
        - $ref: "#/components/parameters/traceparent"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
            examples:
              toolCall:
                value: {snapshot: {tool_call: {name: bash, args: {command: ls}}}}
              namedManifest:
                value: {manifest: support, mode: evaluate_only, snapshot: {input: Hello}, annotations: {risk: {score: 0.2}}}
      responses: &decided
        "200": {$ref: "#/components/responses/Decided"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Busy"}
  /v1/checkpoints/{checkpoint}/resume:
    post:
      operationId: resume
      summary: Decide an escalated step again, with a signed grant
      description: A deny stays a deny. An escalate with a valid grant becomes an allow. A grant that does not hold denies.
      parameters:
        - $ref: "#/components/parameters/checkpoint"
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
        - $ref: "#/components/parameters/policyInput"
        - $ref: "#/components/parameters/traceparent"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [snapshot, grant]
              additionalProperties: false
              properties:
                grant: {type: string, description: What acsd approve printed.}
                snapshot: {$ref: "#/components/schemas/Snapshot"}
                manifest: {$ref: "#/components/schemas/ManifestChoice"}
                mode: {$ref: "#/components/schemas/Mode"}
                annotations: {$ref: "#/components/schemas/Annotations"}
                intervention_point: {$ref: "#/components/schemas/Checkpoint"}
      responses: *decided
  /v1/checkpoints/{checkpoint}/explain:
    post:
      operationId: explain
      summary: Decide a step and say why
      description: Needs the operate scope. The verdict is for reading, so it is neither counted nor audited.
      parameters:
        - $ref: "#/components/parameters/checkpoint"
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
      responses:
        "200":
          description: The result, with its policy input, and its explanation.
          content:
            application/json:
              schema:
                type: object
                required: [result, explanation]
                additionalProperties: false
                properties:
                  result: {$ref: "#/components/schemas/Result"}
                  explanation: {$ref: "#/components/schemas/Explanation"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Busy"}
  /v1/batch:
    post:
      operationId: decideBatch
      summary: Decide parallel steps from one revision
      parameters:
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
        - $ref: "#/components/parameters/policyInput"
        - $ref: "#/components/parameters/traceparent"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              additionalProperties: false
              properties:
                manifest: {$ref: "#/components/schemas/ManifestChoice"}
                requests:
                  type: array
                  maxItems: 256
                  description: Each must have intervention_point, and may name its own manifest.
                  items: {$ref: "#/components/schemas/Request"}
            example:
              requests:
                - {intervention_point: pre_tool_call, snapshot: {tool_call: {name: bash, args: {command: ls}}}}
      responses:
        "200":
          description: One result for each request, in order. A request that fails is a deny in its place.
          headers: &decisionHeaders
            ACS-Decision-Id:
              description: The id in the audit log, or the ids in order, joined by commas.
              schema: {type: string}
            ACS-Policy-Revision:
              description: The digest of the policy root that decided.
              schema: {type: string}
          content:
            application/json:
              schema:
                type: object
                required: [results]
                additionalProperties: false
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/Result"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Busy"}
  /v1/intercept:
    post:
      operationId: intercept
      summary: Decide an agent-hooks context, as ACS 0.4 does
      parameters:
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [interception_point, target]
              properties:
                interception_point: {type: string}
                target: {description: The value that the host will act on.}
            example: {spec: agent-hooks/0.1, interception_point: output, timestamp: "2026-01-02T03:04:05Z", sequence: 4, agent: {id: bot, framework: custom}, session: {id: s1}, output: {content: Hello}, target: {content: Hello}}
      responses:
        default:
          description: An agent-hooks verdict. Any status but 200 comes with a deny.
          content:
            application/json:
              schema:
                type: object
                required: [decision]
                additionalProperties: false
                properties:
                  decision: {type: string, enum: [allow, deny, transform]}
                  reason: {type: string}
                  message: {type: string}
                  warnings: {type: array, items: {type: object, properties: {reason: {type: string}, message: {type: string}}}}
                  approval: {type: object}
                  transform: {type: object, required: [path, value], properties: {path: {type: string}, value: {}}}
                  evidence: {type: object}
                  result_labels: {type: array, items: {type: string}}
  /beta/litellm_basic_guardrail_api:
    post:
      operationId: litellmGuardrail
      summary: Decide a call for LiteLLM's generic guardrail
      parameters:
        - $ref: "#/components/parameters/manifestQuery"
        - $ref: "#/components/parameters/manifestHeader"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [input_type]
              properties:
                input_type: {type: string, enum: [request, response]}
                texts: {type: [array, "null"], items: {type: string}}
                structured_messages: {type: [array, "null"], items: {type: object}}
                tools: {type: [array, "null"], items: {type: object}}
                tool_calls: {type: [array, "null"], items: {type: object}}
                model: {type: [string, "null"]}
            example: {input_type: request, texts: [Hello], model: small}
      responses:
        default:
          description: What LiteLLM must do. Any status but 200 comes with BLOCKED.
          content:
            application/json:
              schema:
                type: object
                required: [action]
                additionalProperties: false
                properties:
                  action: {type: string, enum: [NONE, BLOCKED, GUARDRAIL_INTERVENED]}
                  blocked_reason: {type: string}
                  texts: {type: array, items: {type: string}}
  /v1/manifests:
    get:
      operationId: listManifests
      summary: List the manifests within the caller's reach
      responses:
        "200":
          description: The revision of the root, and the state of each manifest.
          content:
            application/json:
              schema:
                type: object
                required: [revision, manifests]
                additionalProperties: false
                properties:
                  revision: {type: string}
                  manifests: {type: array, items: {$ref: "#/components/schemas/ManifestStatus"}}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/activity:
    get:
      operationId: activity
      summary: Count this replica's decisions, and list its latest 200
      description: Needs the operate scope.
      responses:
        "200":
          description: Counts since the process started, and audit records, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [counts, recent]
                additionalProperties: false
                properties:
                  counts:
                    type: array
                    items:
                      type: object
                      required: [manifest, checkpoint, decision, mode, count]
                      additionalProperties: false
                      properties:
                        manifest: {type: string}
                        checkpoint: {type: string}
                        decision: {$ref: "#/components/schemas/Decision"}
                        mode: {$ref: "#/components/schemas/Mode"}
                        count: {type: integer}
                  recent: {type: array, items: {$ref: "#/components/schemas/AuditRecord"}}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      description: Needs the metrics scope.
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /healthz:
    get:
      operationId: live
      summary: Whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: ready
      summary: Whether to send this replica traffic
      description: It is not ready while it shuts down, or while its audit log cannot be written.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text"}
  /openapi.yaml:
    get:
      operationId: describe
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: {}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A token from acsd token. Required when the server has --tokens.}
  parameters:
    checkpoint:
      {name: checkpoint, in: path, required: true, schema: {$ref: "#/components/schemas/Checkpoint"}}
    policyInput:
      name: policy_input
      in: query
      description: Return the policy input always (true), or with a transform. An escalate always has it.
      schema: {type: string, enum: ["true", "false", transform]}
    traceparent:
      {name: traceparent, in: header, description: W3C trace context. Its trace id goes into the audit record., schema: {type: string}}
    manifestQuery:
      {name: manifest, in: query, description: "The name of a loaded manifest, if the body names none.", schema: {type: string}}
    manifestHeader:
      {name: ACS-Manifest, in: header, description: "The same, for a client that cannot add a query.", schema: {type: string}}
  responses:
    Decided:
      description: A verdict.
      headers: *decisionHeaders
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
          examples:
            allow:
              value:
                verdict: {decision: allow}
                action_identity: &identity sha256:a8c83e3070a33010bc00f87f3e793fccefeef61014dfa333ffdc3fa45127d689
                input_identity: *identity
                enforced_identity: *identity
            transform:
              value:
                verdict: {decision: transform, reason: card_masked, transform: {path: $policy_target.text, value: "Paid by [card]"}}
                transformed_policy_target: {text: "Paid by [card]"}
                transformed_policy_target_applied: true
                action_identity: &enforced sha256:d4401d094d77a1a86ed6bec8b87840aecb97d228841147bc9a208be9462c5cb4
                input_identity: *identity
                enforced_identity: *enforced
            failClosed:
              value:
                verdict: {decision: deny, reason: "runtime_error:path_missing", message: "policy_target $.tool_call.args: segment 2 is missing"}
    Malformed:
      description: The request could not be read.
      content: &refusal
        application/json:
          schema: {$ref: "#/components/schemas/Refusal"}
          example:
            verdict: {decision: deny, reason: "runtime_error:request_invalid", message: the request body is empty}
    Unauthenticated: {description: The token or certificate is missing or not valid., content: *refusal}
    Forbidden: {description: "The caller lacks the scope or the manifest, or is a page from another origin.", content: *refusal}
    TooLarge: {description: The request is over a limit., content: *refusal}
    Busy:
      description: The server is at capacity, or cannot write its audit log.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *refusal
    Text:
      description: Plain text.
      content:
        text/plain:
          schema: {type: string}
  schemas:
    Checkpoint:
      type: string
      enum: [agent_startup, input, pre_model_call, post_model_call, pre_tool_call, post_tool_call, output, agent_shutdown]
    Decision: {type: string, enum: [allow, warn, transform, deny, escalate]}
    Mode:
      type: string
      enum: [enforce, evaluate_only]
      description: In evaluate_only the verdict is the same, and no transform is applied.
    Snapshot: {type: object, description: All that the host knows about the step.}
    Annotations: {type: object, description: "The outputs of the annotators that the host runs, by name."}
    ManifestChoice:
      description: The name of a loaded manifest, or a whole manifest. Absent, it is the one named default, or the only one.
      oneOf: [{type: string}, {type: object}]
    Identity: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    Request:
      type: object
      required: [snapshot]
      additionalProperties: false
      properties:
        snapshot: {$ref: "#/components/schemas/Snapshot"}
        manifest: {$ref: "#/components/schemas/ManifestChoice"}
        mode: {$ref: "#/components/schemas/Mode"}
        annotations: {$ref: "#/components/schemas/Annotations"}
        intervention_point: {$ref: "#/components/schemas/Checkpoint"}
    Result:
      type: object
      required: [verdict]
      additionalProperties: false
      properties:
        verdict: {$ref: "#/components/schemas/Verdict"}
        transformed_policy_target:
          type: [object, array, string, number, boolean, "null"]
          description: What the host must use in place of the policy target.
        transformed_policy_target_applied: {type: boolean}
        policy_input: {$ref: "#/components/schemas/PolicyInput"}
        input_identity: {$ref: "#/components/schemas/Identity"}
        enforced_identity: {$ref: "#/components/schemas/Identity"}
        action_identity: {$ref: "#/components/schemas/Identity"}
    Verdict:
      type: object
      required: [decision]
      additionalProperties: false
      properties:
        decision: {$ref: "#/components/schemas/Decision"}
        reason: {type: string, description: "Starts with runtime_error: only when acsd failed closed."}
        message: {type: string}
        transform:
          type: object
          required: [path, value]
          additionalProperties: false
          properties:
            path: {type: string}
            value: {type: [object, array, string, number, boolean, "null"]}
        evidence:
          type: object
          additionalProperties: false
          properties:
            artefact: {type: string}
            verification_pointers: {type: object, additionalProperties: {type: string}}
        result_labels: {type: array, items: {type: string}}
    Refusal:
      type: object
      required: [verdict]
      additionalProperties: false
      properties:
        verdict:
          type: object
          required: [decision, reason, message]
          additionalProperties: false
          properties:
            decision: {type: string, enum: [deny]}
            reason: {type: string, pattern: "^runtime_error:"}
            message: {type: string}
        policy_input: {$ref: "#/components/schemas/PolicyInput"}
    PolicyInput:
      type: object
      required: [intervention_point, policy_target, snapshot, annotations, tool]
      additionalProperties: false
      properties:
        intervention_point: {$ref: "#/components/schemas/Checkpoint"}
        policy_target: {type: object, required: [kind, path, value]}
        snapshot: {$ref: "#/components/schemas/Snapshot"}
        annotations: {type: object}
        tool: {type: [object, "null"]}
    Explanation:
      type: object
      description: Why a decision came out as it did. It holds values from the snapshot.
      required: [lines, fired, near_misses, prints]
      additionalProperties: false
      properties:
        lines: {type: array, items: {type: string}, description: "The rest in brief, with control characters escaped."}
        fired:
          type: array
          description: Rules that succeeded. Those that carry the verdict come first.
          items:
            type: object
            required: [rule, file, line, value]
            properties: {rule: {type: string}, file: {type: string}, line: {type: integer}, value: {type: string}}
        near_misses:
          type: array
          description: Rules that did not succeed, nearest first, each at the expression that stopped it.
          items:
            type: object
            required: [rule, file, line, expression, values]
            properties:
              rule: {type: string}
              file: {type: string}
              line: {type: integer}
              expression: {type: string}
              values: {type: array, items: {type: string}}
        prints:
          type: array
          items:
            type: object
            required: [file, line, text]
            properties: {file: {type: string}, line: {type: integer}, text: {type: string}}
    ManifestStatus:
      type: object
      required: [name, revision, status, checkpoints]
      additionalProperties: false
      properties:
        name: {type: string}
        revision: {type: string}
        status:
          type: string
          enum: [ok, stale, broken]
          description: A stale manifest no longer loads, and its last good revision serves. A broken one denies.
        error: {type: string, description: Why it does not load. Only for the operate scope.}
        version: {type: string}
        checkpoints: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}
        tools:
          type: array
          items: {type: string}
          description: The catalog, if calls to any other tool are denied.
    AuditRecord:
      type: object
      required: [time, id, manifest, revision, checkpoint, mode, decision, duration_us]
      additionalProperties: false
      properties:
        time: {type: string, format: date-time}
        id: {type: string}
        manifest: {type: string}
        revision: {type: string}
        checkpoint: {type: string}
        mode: {$ref: "#/components/schemas/Mode"}
        decision: {$ref: "#/components/schemas/Decision"}
        reason: {type: string}
        input_identity: {$ref: "#/components/schemas/Identity"}
        enforced_identity: {$ref: "#/components/schemas/Identity"}
        duration_us: {type: integer}
        caller: {type: string}
        trace_id: {type: string}
        grant_id: {type: string}
        approver: {type: string}
