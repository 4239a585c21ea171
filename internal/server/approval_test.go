package server

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"acsd/internal/acsdtest"
	"acsd/internal/grant"
)

func approver(t *testing.T) (ed25519.PrivateKey, string) {
	private, public, err := grant.NewKey()
	must(t, err)
	key, err := grant.ParsePrivateKey(private)
	must(t, err)
	return key, string(public)
}

func TestAGrantApprovesOneActionOnAnyReplica(t *testing.T) {
	key, public := approver(t)
	stranger, _ := approver(t)
	root := acsdtest.Files{
		"manifest.yaml": acsdtest.Manifest("input") + "approval:\n  resolvers:\n    desk: {type: signed_grant, keys: [desk.pub], revoked: revoked.yaml}\n",
		"desk.pub":      "\uFEFF" + strings.ReplaceAll(public, "\n", "\r\n"), "revoked.yaml": "[]",
		"policy/p.rego": "package p\nverdict := {\"decision\": \"escalate\"} if input.policy_target.value > 0\ndefault verdict := {\"decision\": \"allow\"}",
	}
	changed := func(name, content string) *harness {
		files := maps.Clone(root)
		files[name] = content
		return serve(t, files)
	}
	identity := serve(t, root).post(input, `{"snapshot":{"x":4200}}`).want(t, 200, "escalate").Identity
	sign := func(key ed25519.PrivateKey, manifest string, lasts time.Duration) (string, grant.Claims) {
		token, claims, err := grant.Sign(key, "desk", manifest, identity, time.Now().Add(lasts))
		must(t, err)
		return token, claims
	}
	resume := func(h *harness, x, token string) reply {
		return h.post(input+"/resume", fmt.Sprintf(`{"snapshot":{"x":%s},"grant":%q}`, x, token))
	}
	token, claims := sign(key, "default", time.Hour)
	second := serve(t, root)
	if r := resume(second, "4200", token).want(t, 200, "allow approved"); r.Verdict.Evidence.Artefact != "grant:"+claims.ID {
		t.Errorf("evidence: %s", r.body)
	}
	if line := second.lines(1)[0]; line["grant_id"] != claims.ID || line["approver"] != "desk" {
		t.Errorf("audit: %v", line)
	}
	for _, other := range []string{"4500", "4200.0", "0"} {
		resume(second, other, token).want(t, 200, "deny approval_action_mismatch")
	}
	expired, _ := sign(key, "default", -time.Second)
	foreign, _ := sign(key, "other", time.Hour)
	forged, _ := sign(stranger, "default", time.Hour)
	parts := strings.Split(token, ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","typ":"acsd-grant+jwt"}`)) + "." + parts[1] + "."
	swapped := parts[0] + "." + strings.Split(forged, ".")[1] + "." + parts[2]
	for _, refused := range []string{expired, foreign, forged, unsigned, swapped, "nonsense"} {
		resume(second, "4200", refused).want(t, 200, "deny approval_resolver_failed")
	}
	resume(changed("revoked.yaml", "- "+claims.ID), "4200", token).want(t, 200, "deny approval_resolver_failed")
	resume(changed("policy/p.rego", acsdtest.DenyIf("x > 0")), "4200", token).want(t, 200, "deny matched")
	resume(changed("manifest.yaml", acsdtest.Manifest("input")), "4200", token).want(t, 200, "deny approval_resolver_missing")
}

func TestSchemasGuardThePolicyAndItsTransforms(t *testing.T) {
	h := serve(t, acsdtest.Files{
		"manifest.yaml": `agent_control_specification_version: 0.3.1-beta
policies:
  p: {type: rego, bundle: policy, query: data.p.verdict}
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args.amount
    tool_name_from: $.tool_call.name
    policy:
      id: p
      snapshot_schema: {required: [caller], properties: {caller: {type: string}}, additionalProperties: true}
tools:
  pay: {args_schema: pay.yml}
`, "pay.yml": "properties: {amount: {type: integer, minimum: 1}}",
		"policy/p.rego": `package p
default verdict := {"decision": "allow"}
verdict := {"decision": "transform", "transform": {"path": "$policy_target", "value": input.snapshot.to}}`,
	})
	ask := func(args, rest string) reply {
		return h.post("/v1/checkpoints/pre_tool_call", `{"snapshot":{"tool_call":{"name":"pay","args":`+args+`}`+rest+`}}`)
	}
	ask(`{"amount":5}`, `,"caller":"a"`).want(t, 200, "allow")
	ask(`{"amount":5}`, `,"caller":"a","to":4`).want(t, 200, "transform")
	contains(t, ask(`{"amount":5}`, ``).want(t, 200, "deny invalid_snapshot").body, "snapshot.caller is required")
	contains(t, ask(`{"amount":0}`, `,"caller":"a"`).want(t, 200, "deny invalid_arguments").body, "arguments.amount fails minimum: 1")
	contains(t, ask(`{"amount":5,"tenant":1}`, `,"caller":"a"`).want(t, 200, "deny invalid_arguments").body, "arguments.tenant is not allowed")
	if r := ask(`{"amount":5}`, `,"caller":"a","to":"4"`).want(t, 200, "deny invalid_arguments"); r.Transformed != nil {
		t.Error(r.body)
	}
}
