package verdict

import "acsd/internal/value"

const maxEvidenceBytes = 4096

// Normalize turns a policy's output, as pure JSON, into a verdict (section 13).
// As in the reference runtime, null members count as absent and unknown ones are dropped.
func Normalize(output value.Value) (Verdict, error) { return normalize(output, maxEvidenceBytes) }

func normalize(output value.Value, evidenceBytes int) (Verdict, error) {
	if problem := malformed(output); problem != "" {
		return Verdict{}, PolicyOutputInvalid.Errorf("the policy's output is not a verdict: %s", problem)
	}
	decision, _ := ParseDecision(output.Get("decision").Str())
	v := Verdict{
		Decision:     decision,
		Reason:       output.Get("reason").Str(),
		Message:      output.Get("message").Str(),
		ResultLabels: output.Get("result_labels"),
	}
	var err error
	if v.Evidence, err = evidence(output.Get("evidence"), evidenceBytes); err != nil {
		return Verdict{}, err
	}
	if decision == Transform {
		if v.Replacement, err = replacement(output.Get("transform")); err != nil {
			return Verdict{}, err
		}
	}
	return v, nil
}

func malformed(output value.Value) string {
	decision, known := ParseDecision(output.Get("decision").Str())
	reason, labels, transform := output.Get("reason"), output.Get("result_labels"), output.Get("transform")
	switch {
	case output.Kind() != value.ObjectKind:
		return "it is of type " + output.Kind().String() + ", not an object"
	case !known:
		return "decision must be allow, warn, transform, deny or escalate"
	case !optional(reason, value.StringKind) || !optional(output.Get("message"), value.StringKind):
		return "reason and message must be strings"
	case IsReserved(reason.Str()):
		return "reasons that start with " + reservedPrefix + " are reserved"
	case output.Get("effects").Defined():
		return "effects is no longer part of ACS; return a transform decision"
	case transform.Present() != (decision == Transform) || !optional(transform, value.ObjectKind):
		return "a transform decision needs a transform object, and no other decision may have one"
	case !optional(labels, value.ArrayKind) || !allStrings(labels):
		return "result_labels must be an array of strings"
	}
	return ""
}

func evidence(given value.Value, maxBytes int) (value.Value, error) {
	if !given.Present() {
		return value.Value{}, nil
	}
	artefact, pointers := given.Get("artefact"), given.Get("verification_pointers")
	if given.Kind() != value.ObjectKind || !optional(artefact, value.StringKind) ||
		!optional(pointers, value.ObjectKind) || !allStrings(pointers) {
		return value.Value{}, PolicyOutputInvalid.Errorf(
			"evidence must be an object, with a string as artefact and an object of strings as verification_pointers")
	}
	var kept []value.Member
	if artefact.Present() {
		kept = append(kept, value.Field("artefact", artefact))
	}
	if pointers.Len() > 0 {
		kept = append(kept, value.Field("verification_pointers", pointers))
	}
	result, err := value.ToJSON(value.SortedObject(kept), maxBytes)
	if err != nil {
		return value.Value{}, PolicyOutputInvalid.Errorf("evidence: %w", err)
	}
	return result, nil
}

func replacement(body value.Value) (Replacement, error) {
	if body.Get("path").Kind() != value.StringKind || !body.Get("value").Defined() {
		return Replacement{}, TransformInvalid.Errorf("a transform needs a string path and a value")
	}
	path, err := value.ParsePath(body.Get("path").Str())
	if err != nil {
		return Replacement{}, TransformInvalid.Errorf("the transform path does not parse: %w", err)
	}
	if path.Root != value.PolicyTarget {
		return Replacement{}, TransformTargetForbidden.Errorf("a transform path must start with %s", value.PolicyTarget)
	}
	return Replacement{Path: path, Value: body.Get("value")}, nil
}

func optional(v value.Value, kind value.Kind) bool { return !v.Present() || v.Kind() == kind }

func allStrings(collection value.Value) bool {
	for _, item := range collection.Items() {
		if item.Kind() != value.StringKind {
			return false
		}
	}
	for _, m := range collection.Members() {
		if m.Value.Kind() != value.StringKind {
			return false
		}
	}
	return true
}
