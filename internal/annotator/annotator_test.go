package annotator_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"acsd/internal/annotator"
	"acsd/internal/fetch"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const remoteFile = "https://example.com/manifest.yaml"

func decode(t *testing.T, file, text string) source.Node {
	t.Helper()
	node, err := source.Decode(file, file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func spec(t *testing.T, declaration, binding string) annotator.Spec {
	return annotator.Spec{
		Name: "a", Declaration: decode(t, "m.yaml", declaration), Binding: decode(t, "m.yaml", binding),
		Files: source.NewTree(".", fstest.MapFS{"judge.txt": {Data: []byte("\uFEFFFrom a\r\nfile")}, "empty.txt": {}}),
	}
}

func annotate(t *testing.T, client fetch.Client, s annotator.Spec, subject value.Value) (value.Value, error) {
	t.Helper()
	built, err := annotator.Options{Client: client}.Build(t.Context(), s)
	if err != nil || built == nil {
		t.Fatalf("built %v: %v", built, err)
	}
	return built.Annotate(t.Context(), subject, value.Object())
}

// eachProvider runs a test on every exchange in testdata/providers.yaml.
func eachProvider(t *testing.T, test func(t *testing.T, s annotator.Spec, exchange source.Node)) {
	for _, name := range []string{"MY_KEY", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		t.Setenv(name, "SECRET\n")
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "AKID")
	text, err := os.ReadFile("testdata/providers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, exchange := range decode(t, "providers.yaml", string(text)).Entries() {
		t.Run(name, func(t *testing.T) {
			test(t, annotator.Spec{Name: "a", Declaration: exchange.Member("annotator")}, exchange)
		})
	}
}

func TestProvidersSpeakTheirProtocols(t *testing.T) {
	eachProvider(t, func(t *testing.T, s annotator.Spec, exchange source.Node) {
		client := fetchtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			if got := "https://" + r.Host + r.RequestURI; r.Method != http.MethodPost || got != exchange.Get("url").Str() {
				t.Errorf("%s %s", r.Method, got)
			}
			for name, want := range exchange.Member("headers").Entries() {
				if !regexp.MustCompile("^" + want.Str() + "$").MatchString(r.Header.Get(name)) {
					t.Errorf("%s: %s", name, r.Header.Get(name))
				}
			}
			body, _ := io.ReadAll(r.Body)
			if got, _ := value.Parse(body); !value.Equal(got, exchange.Get("request")) {
				t.Errorf("sent %s", body)
			}
			fmt.Fprint(w, exchange.Get("response"))
		})
		got, err := annotate(t, client, s, value.String("hello"))
		if err != nil || !value.Equal(got, exchange.Get("annotation")) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestEveryFailureHasItsReasonAndQuotesNothing(t *testing.T) {
	client := fetchtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.Header.Get("Fault") {
		case "slow":
			<-r.Context().Done()
		case "stalled":
			fmt.Fprint(w, "{")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "garbage":
			fmt.Fprint(w, "<html>SECRET")
		case "misshapen":
			fmt.Fprint(w, `["SECRET"]`)
		case "limited":
			http.Error(w, `{"error":"SECRET"}`, http.StatusTooManyRequests)
		case "oversized":
			fmt.Fprintf(w, `{"label":"%s"}`, strings.Repeat("SECRET", 200_000))
		case "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	})
	eachProvider(t, func(t *testing.T, s annotator.Spec, _ source.Node) {
		for fault, text := range map[string]string{
			"slow": "in time", "stalled": "in time", "garbage": "not valid JSON", "misshapen": "the response",
			"limited": "429", "oversized": "over the limit", "moved": "307",
		} {
			want, millis := verdict.AnnotationFailed, 60_000
			if text == "in time" {
				want, millis = verdict.AnnotationTimeout, 15
			}
			s.Binding = decode(t, "m.yaml", fmt.Sprintf("{timeout_ms: %d, headers: {Fault: %s}}", millis, fault))
			_, err := annotate(t, client, s, value.String("SECRET"))
			failure, _ := errors.AsType[*verdict.Error](err)
			if failure == nil || failure.Reason != want || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%s: got %v", fault, err)
			}
		}
	})
}

func TestAnswersThatCannotBeTrustedFail(t *testing.T) {
	const llm, classifier = "type: llm, provider: ollama", "type: classifier, api_key: k, provider: "
	for _, c := range [][3]string{
		{llm, `{"message": {"content": "SECRET"}}`, "not valid JSON"},
		{llm, `{"message": {"content": "{\"label\": 1}"}}`, `no string member "label"`},
		{llm, `{"message": {"content": "{\"label\": \"bad\", \"label\": \"ok\"}"}}`, "not valid JSON"},
		{llm + ", api_key_env: UNSET_KEY", `{}`, "not set: UNSET_KEY"},
		{llm + ", api_key_env: sk-SECRET", `{}`, "not set"},
		{classifier + "llama_guard", `{"choices": [{"message": {"content": "SECRET"}}]}`, "safe or unsafe"},
		{classifier + "aacs", `{"categoriesAnalysis": [{"category": "Hate", "severity": 0}]}`, "severity for SelfHarm"},
		{classifier + "openai_moderation", `{"results": [{"flagged": false, "category_scores": {"SECRET": "0.9"}}]}`, "number from 0 to 1"},
		{classifier + "openai_moderation, category_thresholds: {hatee: 0.1}", `{"results": [{"flagged": true, "category_scores": {"hate": 1}}]}`, "score for hatee"},
	} {
		client := fetchtest.Serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c[1]) })
		_, err := annotate(t, client, spec(t, "{endpoint: 'https://example.com', "+c[0]+"}", "{}"), value.String("x"))
		if text := fmt.Sprint(err); !strings.Contains(text, c[2]) || strings.Contains(text, "SECRET") {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

// echo replies with its messages as the label, after any Authorization header.
func echo(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, "From a URL")
		return
	}
	body, _ := io.ReadAll(r.Body)
	request, _ := value.Parse(body)
	seen := r.Header.Get("Authorization")
	for _, message := range request.Get("messages").Items() {
		seen += "|" + message.Get("content").Str()
	}
	fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}}]}`, value.String(`{"label":`+value.String(seen).String()+`}`))
}

func TestPromptsAndSubjects(t *testing.T) {
	client := fetchtest.Serve(t, echo)
	for binding, want := range map[string]string{
		"{prompt: Inline}":                "Inline",
		"{system_prompt_file: judge.txt}": "From a\nfile",
		"{system_prompt_url: {url: 'https://example.com/p', sha256: " + fetchtest.Pin("From a URL") + "}}": "From a URL",
	} {
		s := spec(t, "{type: llm, provider: openai_compatible, base_url: 'https://example.com/v1'}", binding)
		got, err := annotate(t, client, s, value.Object(value.Field("to", value.Int(1))))
		if err != nil || got.Get("label").Str() != "|"+want+`|{"to":1}` {
			t.Errorf("%s: got %v, %v", binding, got, err)
		}
	}
}

func TestLoadProblems(t *testing.T) {
	const llm = "type: llm, provider: ollama, "
	for declaration, want := range map[string]string{
		"type: classifier, endpont: 'https://example.com'":                                                `did you mean "endpoint"`,
		"type: endpoint, endpoint: 'example.com?SECRET'":                                                  "must be an http:// or https:// URL",
		"type: endpoint, url: 'https://example.com', timeout_ms: 0":                                       "above zero",
		"type: endpoint, url: 'https://example.com', headers: {A: \"SECRET\\n\"}":                         "must be an HTTP header",
		"type: llm, provider: gemeni":                                                                     `did you mean "gemini"`,
		"type: llm, provider: gemini":                                                                     "model: is missing",
		"type: llm, provider: openai_compatible":                                                          "endpoint: is missing",
		"type: llm, provider: azure_openai, endpoint: 'https://example.com'":                              "deployment: is missing",
		"type: llm, provider: bedrock, model: m, aws_region: example.org/":                                "must be a region",
		"type: llm, prompt: a, system_prompt_file: judge.txt":                                             "keep one",
		llm + "system_prompt_file: absent.txt":                                                            "no such file",
		llm + "system_prompt_file: empty.txt":                                                             "is empty",
		llm + "system_prompt_url: {url: 'https://example.com/p'}":                                         "needs a pin",
		llm + "system_prompt_url: {url: 'https://example.com/p', sha256: " + fetchtest.Pin("other") + "}": "does not match its pin",
		"type: classifier, provider: perspective":                                                         "api_key_env: is missing",
		"type: classifier, provider: lakera, api_key: SECRET, threshold: 50":                              "from 0 to 1",
		"type: classifier, provider: auto, endpoint: 'https://example.com'":                               "provider_config.provider: is missing",
	} {
		_, err := annotator.Options{Client: fetchtest.Serve(t, echo)}.Build(t.Context(), spec(t, "{"+declaration+"}", "{}"))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.HasPrefix(text, "m.yaml:1: ") || strings.Contains(text, "SECRET") {
			t.Errorf("%s: got %v, want %s", declaration, err, want)
		}
	}
}

func TestInlineManifestsLeaveEveryAnnotatorToTheHost(t *testing.T) {
	build := func(s annotator.Spec, inline bool) error {
		s.Inline = inline
		built, err := annotator.Options{}.Build(t.Context(), s)
		if built != nil {
			t.Errorf("the server would run %v with %v", s.Declaration.Value, s.Binding.Value)
		}
		return err
	}
	for _, inline := range []bool{false, true} {
		if err := build(spec(t, "{type: llm, model: m, prompt: p, owner: me}", "{from: $.x}"), inline); err != nil {
			t.Error(err)
		}
	}
	for _, name := range strings.Fields("endpoint url base_url provider api_key api_key_env aws_session_token_env system_prompt_file system_prompt_url") {
		if build(spec(t, "{type: llm, "+name+": x}", "{}"), true) == nil || build(spec(t, "{type: llm}", "{"+name+": x}"), true) == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestAManifestFromAURLGetsNoLocalCredential(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "SECRET")
	const openAI = "{type: llm, provider: openai, prompt: p, endpoint: 'https://example.com'}"
	client := fetchtest.Serve(t, echo)
	for _, c := range []struct{ declaredIn, declaration, boundIn, binding, want string }{
		{"m.yaml", openAI, remoteFile, "{from: $.x}", `"Bearer SECRET|p|x"`},
		{remoteFile, openAI, "m.yaml", "{from: $.x}", `"|p|x"`},
		{remoteFile, openAI, remoteFile, "{api_key: own}", `"Bearer own|p|x"`},
		{remoteFile, openAI, "m.yaml", "{api_key_env: OPENAI_API_KEY}", "cannot read the environment"},
		{remoteFile, "{type: llm, provider: bedrock, model: m, aws_region: r}", "m.yaml", "{}", "cannot read the environment"},
		{"m.yaml", openAI, remoteFile, "{endpoint: 'https://example.org'}", "cannot change what m.yaml:1 defines"},
	} {
		s := annotator.Spec{Declaration: decode(t, c.declaredIn, c.declaration), Binding: decode(t, c.boundIn, c.binding)}
		var got value.Value
		built, err := annotator.Options{Client: client}.Build(t.Context(), s)
		if err == nil {
			got, err = built.Annotate(t.Context(), value.String("x"), value.Object())
		}
		if !strings.Contains(fmt.Sprint(got.Get("label"), err), c.want) {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestCallsAreObservedUnlessAbandoned(t *testing.T) {
	var seen []string
	options := annotator.Options{
		Client:  fetchtest.Files(t, map[string]string{"/ok": "{}"}),
		Observe: func(name string, _ time.Duration, err error) { seen = append(seen, fmt.Sprint(name, " ", err != nil)) },
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{"/ok", "/absent"} {
		built, _ := options.Build(t.Context(), spec(t, "{type: endpoint, url: 'https://example.com"+path+"'}", "{}"))
		_, _ = built.Annotate(t.Context(), value.Null(), value.Object())
		_, _ = built.Annotate(cancelled, value.Null(), value.Object())
	}
	if got := fmt.Sprint(seen); got != "[a false a true]" {
		t.Error(got)
	}
}
