package cedar

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
	"github.com/cedar-policy/cedar-go/x/exp/schema/resolved"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// policy is a program bound to one checkpoint.
type policy struct {
	*program
	mapping mapping
}

func (p *policy) Spells(reason string) bool { return p.reasons[reason] }

func (p *policy) Evaluate(ctx context.Context, input value.Value) (value.Value, error) {
	request, err := p.mapping.request(input)
	if err != nil {
		return value.Value{}, err
	}
	converted, err := p.context(ctx, input, request)
	if err != nil {
		return value.Value{}, err
	}
	e := &evaluation{program: p.program, ctx: ctx, context: holding(converted)}
	e.env = eval.Env{Entities: e, Principal: request.Principal, Action: request.Action, Resource: request.Resource}
	diagnostic := e.authorize(request, max(1, maxQuotedBytes/input.Size()))
	if err := ctx.Err(); err != nil {
		return value.Value{}, err
	}
	return p.decide(diagnostic)
}

func (p *policy) context(ctx context.Context, input value.Value, request types.Request) (types.Value, error) {
	var expected resolved.IsType
	if p.schema != nil {
		applies := p.schema.Actions[request.Action].AppliesTo
		if applies == nil || !slices.Contains(applies.Principals, request.Principal.Type) || !slices.Contains(applies.Resources, request.Resource.Type) {
			return nil, verdict.PolicyInvocationFailed.Errorf(
				"the Cedar schema has no such action for a principal of type %s and a resource of type %s", request.Principal.Type, request.Resource.Type)
		}
		expected = applies.Context
	}
	whole, err := p.mapping.contextOf(input)
	if err != nil {
		return nil, err
	}
	return (&converter{ctx: ctx}).convert(whole, &p.needs, expected)
}

// decide returns the output of the strictest policy that applies, and of those the first.
func (p *policy) decide(diagnostic cedar.Diagnostic) (value.Value, error) {
	// Cedar skips a policy that fails, even a forbid. Its message may quote the snapshot.
	if len(diagnostic.Errors) > 0 {
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("%v",
			p.byID[diagnostic.Errors[0].PolicyID].errorf("failed: it read a missing attribute, met a value of the wrong type, or overflowed"))
	}
	if len(diagnostic.Reasons) == 0 {
		return denial(noMatch), nil
	}
	var winner, rival *rule
	for _, reason := range diagnostic.Reasons {
		switch r := p.byID[reason.PolicyID]; {
		case winner == nil || r.advice.strictness() > winner.advice.strictness():
			winner, rival = r, nil
		case r.advice.decision == winner.advice.decision && !value.Equal(r.advice.output.Get("transform"), winner.advice.output.Get("transform")):
			rival = r
		}
	}
	// A verdict holds one transform, and dropping the other would let through what it removes.
	if rival != nil {
		return value.Value{}, verdict.TransformInvalid.Errorf("%v", winner.errorf("and policy %q ask for different transforms", rival.name))
	}
	return winner.advice.output, nil
}

// evaluation gives cedar-go the policies and the entities for one request.
type evaluation struct {
	*program
	ctx     context.Context
	env     eval.Env
	context types.Entity
	batch   []*rule // the policies that cedar-go is asked about
}

// maxQuotedBytes bounds the errors of one batch of policies. cedar-go keeps them all, and each may quote the whole input.
const maxQuotedBytes = 4 << 20

// authorize lists the policies that apply, or stops at the first batch in which one fails.
func (e *evaluation) authorize(request types.Request, batchSize int) (all cedar.Diagnostic) {
	for e.batch = range slices.Chunk(e.rules, batchSize) {
		_, diagnostic := cedar.Authorize(e, e, request)
		if len(diagnostic.Errors) > 0 {
			return diagnostic
		}
		all.Reasons = append(all.Reasons, diagnostic.Reasons...)
	}
	return all
}

func (e *evaluation) All() iter.Seq2[cedar.PolicyID, *cedar.Policy] {
	return func(yield func(cedar.PolicyID, *cedar.Policy) bool) {
		for _, r := range e.batch {
			if e.ctx.Err() != nil || !yield(r.key, r.compiled) {
				return
			}
		}
	}
}

// Get finds an entity. Reading from one that is not found fails the policy.
func (e *evaluation) Get(uid types.EntityUID) (types.Entity, bool) {
	switch uid.Type {
	case contextType:
		return e.context, e.ctx.Err() == nil
	case stepType:
		i, _ := strconv.Atoi(string(uid.ID))
		result, err := e.steps[i](e.env)
		if err != nil {
			return types.Entity{}, false
		}
		if truth, ok := result.(types.Boolean); ok {
			return truths()[truth], true
		}
		return holding(result), true
	default:
		return e.entities.Get(uid)
	}
}

// truths spares each comparison a record of its own.
var truths = sync.OnceValue(func() map[types.Boolean]types.Entity {
	return map[types.Boolean]types.Entity{true: holding(types.True), false: holding(types.False)}
})

func holding(v types.Value) types.Entity {
	return types.Entity{Attributes: types.NewRecord(types.RecordMap{attribute: v})}
}
