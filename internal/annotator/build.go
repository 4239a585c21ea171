package annotator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"acsd/internal/fetch"
	"acsd/internal/fetch/service"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const maxResponseBytes = 1 << 20

// Options are the server's settings for all annotators.
type Options struct {
	Client fetch.Client
	// Observe, if set, is told of each call that was not abandoned.
	Observe func(name string, took time.Duration, err error)
}

// mapping is all that one provider adds: where to post, what to send and how to read the answer.
type mapping struct {
	address   string
	authorize service.Authorizer
	request   func(text string) object
	read      func(response value.Value) (value.Value, error)
}

type object = map[string]any

// config is an annotator's members, as its provider reads them.
type config struct{ *service.Members }

// The members that make the server, and not the host, run an annotator.
var serverMembers = []string{"endpoint", "url", "base_url", "provider"}

// Build is a [Builder].
func (o Options) Build(ctx context.Context, spec Spec) (Annotator, error) {
	c := config{&service.Members{Definition: spec.Declaration, Binding: spec.Binding}}
	if spec.Inline {
		return nil, refuseOutsideAccess(spec)
	}
	kind := c.Node("type")
	if c.Problems.Add(kind.OneOf("classifier", "llm", "endpoint")) {
		return nil, c.Problems.Err()
	}
	c.checkPromptSources()
	// As in the reference runtime, an llm with a key and no provider means OpenAI.
	if !c.Node(serverMembers...).Present() && (kind.Str() != "llm" || !c.Node("api_key", "api_key_env").Present()) {
		c.Problems.Add(spec.Declaration.Open(serverMembers...))
		c.Problems.Add(spec.Binding.Open(serverMembers...))
		return nil, c.Problems.Err()
	}
	c.Confine("from", "annotator")
	var m mapping
	switch kind.Str() {
	case "classifier":
		m = c.classifier()
	case "llm":
		m = c.llm(c.prompt(ctx, spec.Files, o.Client))
	default:
		m = c.endpoint()
	}
	built := &remote{name: spec.Name, mapping: m, service: c.Service(o.Client, m.address, m.authorize), observe: o.Observe}
	if err := c.Problems.Err(); err != nil {
		return nil, err
	}
	return built, nil
}

func refuseOutsideAccess(spec Spec) error {
	var problems source.Problems
	for _, node := range []source.Node{spec.Declaration, spec.Binding} {
		for name, member := range node.Entries() {
			outside := slices.Contains(serverMembers, name) || strings.HasSuffix(name, "_env") ||
				name == "system_prompt_file" || name == "system_prompt_url" || name == "api_key"
			if outside && member.Present() {
				problems.Add(member.Errorf(
					"an inline manifest cannot name a file, URL, provider, key or environment variable; send the annotation with the request"))
			}
		}
	}
	return problems.Err()
}

// remote is an annotator that asks a service.
type remote struct {
	mapping
	name    string
	service *service.Service
	observe func(name string, took time.Duration, err error)
}

func (r *remote) Annotate(ctx context.Context, subject, _ value.Value) (value.Value, error) {
	start := time.Now()
	annotation, err := r.call(ctx, subject)
	if errors.Is(err, context.DeadlineExceeded) {
		err = verdict.AnnotationTimeout.Errorf("annotation %s: %w", r.name, err)
	} else if err != nil {
		err = verdict.AnnotationFailed.Errorf("annotation %s: %w", r.name, err)
	}
	if r.observe != nil && !errors.Is(err, context.Canceled) {
		r.observe(r.name, time.Since(start), err)
	}
	return annotation, err
}

// call returns only errors that are safe to show.
func (r *remote) call(ctx context.Context, subject value.Value) (value.Value, error) {
	text := subject.Str()
	if subject.Kind() != value.StringKind {
		text = string(value.AppendJSON(nil, subject))
	}
	body, err := json.Marshal(r.request(text))
	if err != nil {
		return value.Value{}, errors.New("the request cannot be written as JSON")
	}
	response, err := r.service.Post(ctx, body, maxResponseBytes)
	if err != nil {
		return value.Value{}, err
	}
	return r.read(response)
}

// lacks is the error for an answer that is not as its provider documents.
func lacks(what string) error { return fmt.Errorf("the response has no %s", what) }

func first(array value.Value) value.Value { return array.Lookup(value.Int(0)) }

// choose returns the provider that a name or one of its aliases stands for, in any case and with - for _.
func choose[T any](c config, node source.Node, providers map[string]T, aliases map[string]string) (provider T, found bool) {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(node.Str())), "-", "_")
	if provider, found = providers[cmp.Or(aliases[name], name)]; !found {
		c.Problems.Add(node.OneOf(slices.Sorted(maps.Keys(providers))...))
	}
	return provider, found
}
