package litellm

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// The policy replaces text within the JSON of the whole snapshot, so a word can ask for any change.
const (
	manifest = `agent_control_specification_version: 0.3.1-beta
policies:
  words: {type: rego, bundle: ./policy, query: data.words.verdict}
intervention_points:
  pre_model_call: {policy_target: $snap, policy: {id: words}}
  post_model_call: {policy_target: $.model_response, policy: {id: words}}
  pre_tool_call: {policy_target: $.tool_call.args, policy: {id: words}}
`
	policy = `package words

text := json.marshal(input.policy_target.value)

changed := strings.replace_n({"SECRET": "***", "\"ERASE\"": "null", "\"SPLIT\"": "\"a\"},{\"content\":\"b\""}, text)

verdict := {"decision": "deny", "reason": "too_much", "message": "at most 9"} if {
	input.snapshot.tool_call.args.amount > 9
} else := {"decision": decision, "reason": "asked_for"} if {
	some decision in ["deny", "escalate", "warn"]
	contains(text, upper(decision))
} else := {"decision": "transform", "transform": {"path": "$policy_target", "value": json.unmarshal(changed)}} if {
	regex.match("SECRET|ERASE|SPLIT|SAME", text)
} else := {"decision": "allow"}
`
)

func asker(t testing.TB) engine.Ask {
	root := t.TempDir()
	for name, text := range map[string]string{"manifest.yaml": manifest, "policy/words.rego": policy} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	settings := engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 1 << 24, MaxPolicyOutputBytes: 1 << 24, MaxEvalMemoryBytes: 1 << 30}
	revision, err := store.Load(t.Context(), root, settings.StoreOptions())
	if err != nil {
		t.Fatal(err)
	}
	ctx, decider := t.Context(), engine.New(settings)
	return func(r engine.Request) engine.Decision { return decider.Decide(ctx, revision, &r) }
}

func answer(t testing.TB, body string, ask engine.Ask) string {
	document, err := value.Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := Answer(document, ask)
	if err != nil {
		reply = Refuse(checkpoints.Fail(err, verdict.RequestInvalid))
	}
	return string(reply)
}

func request(texts, messages string) string {
	return `{"input_type":"request","texts":` + texts + `,"structured_messages":` + messages + `}`
}

func calls(arguments ...string) string {
	for i, text := range arguments {
		arguments[i] = fmt.Sprintf(`{"id":"t1","function":{"name":"refund","arguments":%q}}`, text)
	}
	return `{"input_type":"response","texts":["a SECRET"],"tool_calls":[` + strings.Join(arguments, ",") + `]}`
}

func TestAnswer(t *testing.T) {
	const none, masked = `{"action":"NONE"}`, `{"action":"GUARDRAIL_INTERVENED","texts":`
	const blocked = `{"action":"BLOCKED","blocked_reason":"blocked by policy: `
	const invalid, inexpressible = blocked + "runtime_error:request_invalid", blocked + "runtime_error:transform_invalid"
	ask := asker(t)
	for name, c := range map[string]struct{ body, want string }{
		"allow":                    {request(`["hi"]`, `[{"content":"hi"}]`), none},
		"warn":                     {request(`["WARN"]`, `null`), none},
		"deny":                     {request(`["DENY"]`, `null`), blocked + `asked_for"}`},
		"escalate":                 {request(`["ESCALATE"]`, `null`), blocked + "runtime_error:approval_resolver_missing"},
		"a text in no message":     {request(`["hi","DENY"]`, `[{"content":"hi"}]`), blocked + "asked_for"},
		"an image in no message":   {`{"input_type":"request","images":["DENY"]}`, blocked + "asked_for"},
		"a call in no message":     {`{"input_type":"request","tool_calls":[{"id":"DENY"}]}`, blocked + "asked_for"},
		"a tool's description":     {`{"input_type":"request","tools":[{"description":"DENY"}]}`, blocked + "asked_for"},
		"texts and parts":          {request(`["a","SECRET","a"]`, `[{"content":[{"text":"a"},{},{"text":"SECRET"}]},{"content":null},{"content":"a"}]`), masked + `["a","***","a"]}`},
		"texts in another order":   {request(`["b SECRET","a"]`, `[{"content":"a"},{"content":"b SECRET"}]`), masked + `["b ***","a"]}`},
		"a transform to the same":  {request(`["SAME"]`, `null`), none},
		"beside a fixed text":      {request(`["SECRET"]`, `[{"content":"fixed"},{"content":"SECRET"}]`), masked + `["***"]}`},
		"a fixed text":             {request(`["a"]`, `[{"content":"SECRET"},{"content":"a"}]`), inexpressible},
		"a fixed copy of a text":   {request(`["SECRET"]`, `[{"content":"SECRET"},{"content":"SECRET"}]`), inexpressible},
		"a text removed":           {request(`["ERASE"]`, `[{"content":"ERASE"}]`), inexpressible},
		"a message added":          {request(`["SPLIT"]`, `[{"content":"SPLIT"}]`), inexpressible},
		"the model changed":        {`{"input_type":"request","texts":["a"],"model":"SECRET"}`, inexpressible},
		"the envelope changed":     {`{"input_type":"request","texts":["a"],"litellm_trace_id":"SECRET"}`, inexpressible},
		"two choices":              {`{"input_type":"response","texts":["a","SECRET"]}`, masked + `["a","***"]}`},
		"calls allowed":            {calls(`{"amount":9}`, ""), masked + `["a ***"]}`},
		"the second call denied":   {calls(`{"amount":9}`, `{"amount":10}`), blocked + `too_much: at most 9"}`},
		"a call transformed":       {calls(`{"to":"\u0053ECRET"}`), inexpressible},
		"arguments cut short":      {calls(`{"amount":`), invalid},
		"arguments with a key two": {calls(`{"amount":10,"amount":1}`), invalid},
		"a call of another kind":   {`{"input_type":"response","tool_calls":[{"custom":{"name":"x"}}]}`, invalid},
		"too many calls":           {calls(make([]string, maxToolCalls+1)...), blocked + "runtime_error:resource_limit_exceeded"},
		"no direction":             {`{"texts":["a"]}`, invalid},
		"not an object":            {`[]`, invalid},
		"texts that are a string":  {request(`"DENY"`, `null`), invalid},
		"a text that is an object": {request(`[{}]`, `null`), invalid},
	} {
		if got := answer(t, c.body, ask); !strings.HasPrefix(got, c.want) || strings.Contains(got, "SECRET") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestSnapshots(t *testing.T) {
	const rest = `"model":"m","tools":null,"litellm_trace_id":"s1","request_data":{"user_api_key_team_id":"acme","user_api_key_user_id":"ada","user_api_key_hash":"h"}}`
	const call = `{"function":{"arguments":"{\"n\":1.0}","name":"refund"},"id":"t1"}`
	var got, want strings.Builder
	record := func(r engine.Request) (d engine.Decision) {
		fmt.Fprintf(&got, "%s\n", value.AppendJSON(nil, r.Snapshot))
		d.Verdict.Decision = verdict.Allow
		return d
	}
	answer(t, `{"input_type":"request","texts":["hi"],`+rest, record)
	answer(t, `{"input_type":"response","tool_calls":[`+call+`],`+rest, record)
	for _, snapshot := range [][2]string{
		{"pre_model_call", `"model_request":{"messages":[{"content":"hi","role":"user"}],"model":"m"}`},
		{"post_model_call", `"model_request":{"model":"m"},"model_response":{"choices":[{"message":{"content":null,"role":"assistant","tool_calls":[` + call + `]}}],"model":"m"}`},
		{"pre_tool_call", `"tool_call":{"args":{"n":1.0},"id":"t1","name":"refund"}`},
	} {
		fmt.Fprintf(&want, `{"caller":{"id":"ada"},"envelope":{"agent":{"id":"litellm"},"intervention_point":%q,"session":{"id":"s1"},"tenant":{"id":"acme"},"timestamp":"NOW"},%s}`+"\n", snapshot[0], snapshot[1])
	}
	if got := regexp.MustCompile(`[-\d]{10}T[:\d]{8}\.\d{3}Z`).ReplaceAllString(got.String(), "NOW"); got != want.String() {
		t.Errorf("got\n%swant\n%s", got, &want)
	}
}

// FuzzAnswer checks that a word to mask is never let through in a text, however the texts and messages line up.
func FuzzAnswer(f *testing.F) {
	f.Add(request(`["a","SECRET","a"]`, `[{"content":[{"text":"a"},{"text":"SECRET"}]},{"content":"a"}]`))
	f.Add(calls(`{"amount":9}`))
	ask := asker(f)
	f.Fuzz(func(t *testing.T, text string) {
		body, err := value.Parse([]byte(text))
		if err != nil {
			return
		}
		reply, _ := value.Parse([]byte(answer(t, text, ask)))
		passed := body.Get("texts")
		if action := reply.Get("action").Str(); action == "BLOCKED" || strings.Contains(body.String(), "WARN") {
			return
		} else if action != "NONE" {
			passed = reply.Get("texts")
		}
		if passed.Len() != body.Get("texts").Len() || strings.Contains(passed.String(), "SECRET") {
			t.Errorf("%s passed %s", text, passed)
		}
	})
}

// BenchmarkAnswer times the translation alone, with a verdict that costs nothing and changes the last message.
func BenchmarkAnswer(b *testing.B) {
	for _, messages := range []int{2, 4000, 40000} {
		texts, structured := make([]string, messages), make([]string, messages)
		for i := range texts {
			texts[i] = fmt.Sprintf(`"%d %s"`, i, strings.Repeat("Where is my order? ", 12))
			structured[i] = `{"role":"user","content":` + texts[i] + `}`
		}
		body, _ := value.Parse([]byte(request("["+strings.Join(texts, ",")+"]", "["+strings.Join(structured, ",")+"]")))
		target := value.Object(value.Field("path", value.String(fmt.Sprintf("$.model_request.messages[%d].content", messages-1))))
		for _, decision := range []verdict.Decision{verdict.Allow, verdict.Transform} {
			b.Run(fmt.Sprint(decision, "/", messages), func(b *testing.B) {
				for b.Loop() {
					_, _ = Answer(body, func(r engine.Request) (d engine.Decision) {
						d.Verdict.Decision, d.Transformed = decision, value.String("***")
						d.PolicyInput = value.Object(value.Field("policy_target", target))
						if err := r.Express(&d.Result); err != nil {
							b.Fatal(err)
						}
						return d
					})
				}
			})
		}
	}
}
