package agenthooks_test

import (
	"cmp"
	"fmt"
	"os"
	"testing"
	"time"

	"acsd/internal/agenthooks"
	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// answer decides a context under a manifest, or under the default policy if that is undefined.
func answer(t *testing.T, revision *store.Revision, manifest, context value.Value) value.Value {
	e := engine.New(engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 1 << 20, MaxPolicyOutputBytes: 1 << 20})
	reply, err := agenthooks.Answer(context, func(r engine.Request) engine.Decision {
		r.Manifest = manifest
		return e.Decide(t.Context(), revision, &r)
	})
	if err != nil {
		reply = agenthooks.Refuse(checkpoints.Fail(err, verdict.ManifestInvalid))
	}
	return parse(t, string(reply))
}

func parse(t *testing.T, text string) value.Value {
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return v
}

func TestAnswers(t *testing.T) {
	text, _ := os.ReadFile("testdata/cases.yaml")
	doc, err := source.Decode("cases.yaml", "cases.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	revision, err := store.Load(t.Context(), "", engine.Settings{MaxEvalMemoryBytes: 1 << 26}.StoreOptions())
	if err != nil {
		t.Fatal(err)
	}
	for name, context := range doc.Member("contexts").Entries() {
		if got := answer(t, revision, value.Value{}, context.Value); got.Get("decision").Str() != "allow" {
			t.Errorf("the default policy answers %s with %v", name, got)
		}
	}
	for _, c := range doc.Member("cases").Elements() {
		context := doc.Get("contexts").Get(c.Get("at").Str())
		for _, member := range c.Get("with").Members() {
			context = context.With(member.Key, member.Value)
		}
		manifest := parse(t, fmt.Sprintf(`{"agent_control_specification_version": %q, "annotators": {"risk": {"type": "classifier"}},
			"policies": {"p": {"type": "test", "verdict": %s}},
			"intervention_points": {%q: {"policy_target": %q, "policy": {"id": "p"}, "annotations": {%s}}}}`,
			cmp.Or(c.Get("version").Str(), verdict.Version04), c.Get("output"), c.Get("at").Str(),
			cmp.Or(c.Get("target").Str(), "$.target"), c.Get("annotations").Str()))
		got, want := answer(t, revision, manifest, context), c.Get("want")
		if want.Kind() == value.StringKind { // a reserved reason
			want = value.Object(value.Field("decision", value.String("deny")), value.Field("message", got.Get("message")),
				value.Field("reason", value.String("runtime_error:"+want.Str())))
		}
		if !value.Equal(got, want) {
			t.Errorf("%s: got %v", c.Where(), got)
		}
	}
}
