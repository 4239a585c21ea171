package custom_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/custom"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

func adapter(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/slow":
		<-r.Context().Done()
	case "/garbage":
		fmt.Fprint(w, "SECRET")
	case "/twice":
		fmt.Fprint(w, `{"decision": "deny", "decision": "allow"}`)
	case "/limited":
		http.Error(w, `{"decision": "allow"}`, http.StatusTooManyRequests)
	case "/moved":
		http.Redirect(w, r, "/", http.StatusPermanentRedirect)
	case "/oversized":
		fmt.Fprint(w, strings.Repeat(" ", 1000), "{}")
	case "/deep":
		fmt.Fprint(w, strings.Repeat("[", 400), strings.Repeat("]", 400))
	default:
		fmt.Fprintf(w, `{"input": %s, "key": %q}`, body, r.Header.Get("Authorization"))
	}
}

func compile(t *testing.T, members string, inline bool) (dispatcher.Policy, error) {
	definition, err := source.Decode("m.yaml", "m.yaml", []byte("{type: custom, "+members+"}"))
	if err != nil {
		t.Fatal(err)
	}
	options := custom.Options{Client: fetchtest.Serve(t, adapter), MaxOutputBytes: 1000}
	return options.Compile(t.Context(), dispatcher.Spec{Definition: definition, Inline: inline})
}

const sound = "adapter: http, url: 'https://example.com/'"

func TestThePolicyInputIsPosted(t *testing.T) {
	t.Setenv("ADAPTER_KEY", "k")
	policy, err := compile(t, sound+", api_key_env: ADAPTER_KEY, reasons: [listed]", false)
	if err != nil {
		t.Fatal(err)
	}
	got, err := policy.Evaluate(t.Context(), value.Object(value.Field("tool", value.Null())))
	if err != nil || got.String() != `{"input":{"tool":null},"key":"Bearer k"}` {
		t.Errorf("got %v, %v", got, err)
	}
	if _, remote := policy.(dispatcher.Remote); !remote || !policy.Spells("listed") || policy.Spells("other") {
		t.Error("it must hold no slot, and spell only the listed reasons")
	}
}

func TestFailures(t *testing.T) {
	for members, want := range map[string]verdict.Reason{
		"/slow', timeout_ms: 15": verdict.PolicyInvocationFailed, "/garbage?SECRET'": verdict.PolicyInvocationFailed,
		"/twice'": verdict.PolicyInvocationFailed, "/limited'": verdict.PolicyInvocationFailed, "/moved'": verdict.PolicyInvocationFailed,
		"/oversized'": verdict.ResourceLimitExceeded, "/deep'": verdict.ResourceLimitExceeded,
	} {
		policy, err := compile(t, "adapter: http, url: 'https://example.com"+members, false)
		if err != nil {
			t.Fatal(err)
		}
		_, err = policy.Evaluate(t.Context(), value.String("SECRET"))
		if failure, _ := errors.AsType[*verdict.Error](err); failure == nil || failure.Reason != want || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", members, err)
		}
	}
}

func TestLoadProblems(t *testing.T) {
	for members, want := range map[string]string{
		"adapter: python_harness":         `"python_harness" is not supported; choose from http`,
		"url: 'https://example.com'":      "adapter: is missing",
		"adapter: http":                   "url: is missing",
		"adapter: http, url: 'file:///x'": "must be an http:// or https:// URL",
		sound + ", timeout_sm: 5":         `did you mean "timeout_ms"`,
		sound + ", reasons: [1]":          "must be of type string",
	} {
		if _, err := compile(t, members, false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", members, err)
		}
	}
	if _, err := compile(t, sound, true); err == nil {
		t.Error("an inline manifest may call a URL")
	}
}
