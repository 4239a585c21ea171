// Package verdict holds the five decisions, the reserved reasons, and the rules
// that turn a policy's output into a verdict (specification sections 13, 14 and 16).
package verdict

import "acsd/internal/value"

// Decision is what the host must do with an action.
type Decision uint8

// The five decisions.
const (
	Deny Decision = iota // an unset decision must not permit
	Allow
	Warn
	Escalate
	Transform
)

// Decisions lists every decision, by value.
var Decisions = [...]Decision{Deny, Allow, Warn, Escalate, Transform}

func (d Decision) String() string {
	return [...]string{"deny", "allow", "warn", "escalate", "transform"}[d]
}

// ParseDecision returns the decision with exactly that name.
func ParseDecision(name string) (Decision, bool) {
	for _, d := range Decisions {
		if d.String() == name {
			return d, true
		}
	}
	return Deny, false
}

// Verdict is a normalised answer. The zero Verdict denies.
type Verdict struct {
	Decision     Decision
	Reason       string
	Message      string
	Replacement  Replacement // set when Decision is Transform
	Evidence     value.Value // an object, or undefined
	ResultLabels value.Value // an array of strings, or undefined

	// What ACS 0.4 adds. Only its own wire format carries them.
	Warnings []Warning
	Approval value.Value // an object, or undefined
}

// Warning is a concern that does not stop the action.
type Warning struct{ Reason, Message string }

// Replacement is the body of a transform verdict.
type Replacement struct {
	Path  value.Path
	Value value.Value
}

// Apply returns the policy target with the replacement made.
func (r Replacement) Apply(target value.Value) (value.Value, error) {
	transformed, err := r.Path.Replace(target, r.Value)
	if err != nil {
		return value.Value{}, TransformInvalid.Errorf("the transform path does not resolve: %w", err)
	}
	return transformed, nil
}

// AppendJSON appends v as it appears in a result envelope.
func (v *Verdict) AppendJSON(dst []byte) []byte {
	dst = append(append(append(dst, `{"decision":"`...), v.Decision.String()...), '"')
	if v.Reason != "" {
		dst = value.AppendJSON(append(dst, `,"reason":`...), value.String(v.Reason))
	}
	if v.Message != "" {
		dst = value.AppendJSON(append(dst, `,"message":`...), value.String(v.Message))
	}
	if v.Decision == Transform {
		dst = value.AppendJSON(append(dst, `,"transform":{"path":`...), value.String(v.Replacement.Path.String()))
		dst = append(value.AppendJSON(append(dst, `,"value":`...), v.Replacement.Value), '}')
	}
	if v.Evidence.Defined() {
		dst = value.AppendJSON(append(dst, `,"evidence":`...), v.Evidence)
	}
	if v.ResultLabels.Len() > 0 {
		dst = value.AppendJSON(append(dst, `,"result_labels":`...), v.ResultLabels)
	}
	return append(dst, '}')
}
