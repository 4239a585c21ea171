// Package custom runs policies of type custom. Its one adapter, http, posts the
// policy input to an operator's service and takes the answer as the policy's output.
package custom

import (
	"context"
	"errors"

	"acsd/internal/dispatcher"
	"acsd/internal/fetch"
	"acsd/internal/fetch/service"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Options are the server's settings for all custom policies.
type Options struct {
	Client         fetch.Client
	MaxOutputBytes int
}

type policy struct {
	service  *service.Service
	maxBytes int
	reasons  map[string]bool
}

// Compile is a [dispatcher.Compiler].
func (o Options) Compile(_ context.Context, spec dispatcher.Spec) (dispatcher.Policy, error) {
	if spec.Inline {
		return nil, spec.Definition.Member("type").Errorf("an inline manifest cannot have a custom policy, which would call a URL")
	}
	if err := spec.Definition.Member("adapter").OneOf("http"); err != nil {
		return nil, err
	}
	m := service.Members{Definition: spec.Definition, Binding: spec.Binding}
	m.Known("id", "adapter", "reasons")
	m.Confine("id", "snapshot_schema")
	p := &policy{
		service:  m.Service(o.Client, m.Need("url", "endpoint"), m.Key(m.Secret("api_key", ""), "")),
		maxBytes: o.MaxOutputBytes,
		reasons:  map[string]bool{},
	}
	for _, reason := range m.Node("reasons").Elements() {
		m.Problems.Add(reason.Required(value.StringKind))
		p.reasons[reason.Str()] = true
	}
	if err := m.Problems.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *policy) Evaluate(ctx context.Context, input value.Value) (value.Value, error) {
	output, err := p.service.Post(ctx, value.AppendJSON(nil, input), p.maxBytes)
	if errors.Is(err, fetch.ErrTooLarge) {
		return output, verdict.ResourceLimitExceeded.Errorf("the policy's service: %w", err)
	} else if err != nil {
		return output, verdict.PolicyInvocationFailed.Errorf("the policy's service: %w", err)
	}
	return output, nil
}

// Spells is true only of the reasons that the manifest lists, since the service may build any other from a snapshot.
func (p *policy) Spells(reason string) bool { return p.reasons[reason] }

func (p *policy) Remote() {}
