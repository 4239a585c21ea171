package cedar

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const noMatch = "no_matching_policy"

// advice is the verdict that one Cedar policy stands for.
type advice struct {
	decision verdict.Decision
	output   value.Value
}

// strictness orders the decisions. Of the policies that apply, the strictest decides.
func (a advice) strictness() int {
	return slices.Index([]verdict.Decision{verdict.Allow, verdict.Warn, verdict.Transform, verdict.Escalate, verdict.Deny}, a.decision)
}

func denial(reason string) value.Value {
	return value.Object(value.Field("decision", value.String("deny")), value.Field("reason", value.String(reason)))
}

func readAdvice(effect ast.Effect, name string, annotations map[string]string) (advice, error) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		// A permit that has lost its advice is a plain allow.
		if effect == ast.EffectPermit && key != "advice" && source.Nearest(key, []string{"advice"}) != "" {
			return advice{}, fmt.Errorf("has the annotation @%s; did you mean @advice?", key)
		}
	}
	text, advised := annotations["advice"]
	output, err := value.Object(value.Field("decision", value.String("allow"))), error(nil)
	if effect == ast.EffectForbid {
		output = denial(name)
	} else if advised {
		output, err = adviceOutput(text)
	}
	if err != nil {
		return advice{}, fmt.Errorf("has invalid advice: %w", err)
	}
	v, err := verdict.Normalize(output)
	if err != nil {
		return advice{}, fmt.Errorf("gives an invalid verdict: %w", err)
	}
	return advice{decision: v.Decision, output: output}, nil
}

// adviceOutput checks what the advice schema adds to the rules for any verdict, and returns advice as a policy's output.
func adviceOutput(text string) (value.Value, error) {
	given, err := value.Parse([]byte(text))
	if err != nil {
		return given, fmt.Errorf("it is not JSON: %w", err)
	}
	node := source.Wrap("", given)
	transform := node.Member("transform")
	if err := errors.Join(
		node.Member("verdict").OneOf("warn", "escalate", "transform"),
		node.Closed("verdict", "reason", "message", "transform"),
		transform.Closed("path", "value"),
	); err != nil {
		return given, err
	}
	if path := transform.Get("path"); path.Kind() == value.StringKind {
		given = given.With(value.String("transform"), transform.With(value.String("path"), value.String(value.RespellTarget(path.Str()))))
	}
	return given.With(value.String("decision"), given.Get("verdict")), nil
}
