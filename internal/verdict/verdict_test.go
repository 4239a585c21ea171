package verdict_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

func parse(t *testing.T, text string) value.Value {
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return v
}

// check holds each output against the verdict, or else the reserved reason, that follows it. An empty one means the same.
func check(t *testing.T, version string, cases [][2]string) {
	for _, c := range cases {
		v, err := verdict.NormalizeAs(version, parse(t, c[0]))
		got, want := string(v.AppendJSON(nil)), c[1]
		if want == "" {
			want = c[0]
		}
		if failure, ok := errors.AsType[*verdict.Error](err); ok {
			if got = strings.TrimPrefix(string(failure.Reason), "runtime_error:"); v.Decision != verdict.Deny || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%.200s: fails as %v with %v", c[0], v.Decision, err)
			}
		}
		if got != want {
			t.Errorf("%.200s: got %.200s, want %.200s", c[0], got, want)
		}
	}
}

const invalid = "policy_output_invalid"

func evidence(bytes int) string {
	return `{"decision":"allow","evidence":{"artefact":"` + strings.Repeat("a", bytes-len(`{"artefact":""}`)) + `"}}`
}

func transform(path string) string {
	return `{"decision":"transform","transform":{"path":"` + path + `","value":null}}`
}

func TestNormalize(t *testing.T) {
	check(t, "0.3.1-beta", [][2]string{
		{`{"decision":"allow"}`},
		{`{"decision":"escalate","reason":"r","message":"a\n\"b\"","evidence":{"verification_pointers":{"k":"u"}},"result_labels":["l"]}`},
		{`{"decision":"warn","reason":null,"transform":null,"evidence":null,"result_labels":[],"other":1}`, `{"decision":"warn"}`},
		{`{"decision":"deny","approval":{}}`, `{"decision":"deny"}`},
		{transform("$policy_target.a[0]")},
		{evidence(4096)},

		{`"SECRET"`, invalid},
		{`{}`, invalid},
		{`{"decision":"Allow"}`, invalid},
		{`{"decision":"allow","reason":1}`, invalid},
		{`{"decision":"allow","message":["SECRET"]}`, invalid},
		{`{"decision":"allow","reason":"runtime_error:SECRET"}`, invalid},
		{`{"decision":"allow","effects":null}`, invalid},
		{`{"decision":"allow","transform":{}}`, invalid},
		{`{"decision":"transform"}`, invalid},
		{`{"decision":"allow","result_labels":[1]}`, invalid},
		{`{"decision":"allow","evidence":"SECRET"}`, invalid},
		{`{"decision":"allow","evidence":{"verification_pointers":{"SECRET":1}}}`, invalid},
		{evidence(4097), invalid},
		{`{"decision":"transform","transform":{"path":"$policy_target"}}`, "transform_invalid"},
		{transform("$policy_target[SECRET]"), "transform_invalid"},
		{transform("$target"), "transform_invalid"},
		{transform("$snap.SECRET"), "transform_target_forbidden"},
	})
}

func TestNormalize04(t *testing.T) {
	check(t, verdict.Version04, [][2]string{
		{`{"decision":"allow","warnings":[]}`, `{"decision":"allow"}`},
		{`{"decision":"allow","warnings":[{"reason":"r"}]}`, `{"decision":"warn","reason":"r"}`},
		{`{"decision":"deny","warnings":[{"reason":"r"}],"approval":null}`, `{"decision":"deny"}`},
		{`{"decision":"deny","approval":{}}`, `{"decision":"escalate"}`},
		{transform("$target.a"), transform("$policy_target.a")},
		{transform("$policy_target.a")},
		{evidence(10240)},

		{evidence(10241), invalid},
		{`{"decision":"allow","approval":{}}`, invalid},
		{`{"decision":"deny","approval":true}`, invalid},
		{`{"decision":"deny","reason":"host_error:x"}`, invalid},
		{`{"decision":"allow","warnings":["SECRET"]}`, invalid},
		{`{"decision":"allow","warnings":[{"reason":"runtime_error:x"}]}`, invalid},
		{transform("$targets"), "transform_invalid"},
	})
}

func TestApplyReplacesAndNeverAdds(t *testing.T) {
	target := parse(t, `{"a":[1,2]}`)
	for path, want := range map[string]string{"": "null", ".a[1]": `{"a":[1,null]}`, ".b": "", ".a[2]": "", ".a.b": ""} {
		v, _ := verdict.Normalize(parse(t, transform("$policy_target"+path)))
		got, err := v.Replacement.Apply(target)
		if failure, _ := errors.AsType[*verdict.Error](err); want == "" && (failure == nil || failure.Reason != verdict.TransformInvalid) ||
			want != "" && got.String() != want {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
	if target.String() != `{"a":[1,2]}` {
		t.Errorf("the target became %v", target)
	}
}

func TestReservedReasons(t *testing.T) {
	for _, reason := range verdict.Reserved {
		if err := reason.Errorf("reading: %w", io.EOF); !verdict.IsReserved(string(reason)) || !errors.Is(err, io.EOF) {
			t.Errorf("%s is not reserved, or does not wrap", reason)
		}
	}
}
