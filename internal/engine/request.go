package engine

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Request is one question from any front door.
type Request struct {
	Checkpoint  string
	Mode        checkpoints.Mode
	Snapshot    value.Value
	Annotations value.Value
	Manifest    value.Value // a name, a whole manifest, or undefined for the default
	Grant       string      // an approval of this action, when an escalation is resumed
	Annotated   value.Value // outputs that the server's annotators already gave for this snapshot

	Received time.Time // when the timeout began; zero means now

	// Express, if set, lets a front door refuse a result that its wire format
	// cannot carry. Its error becomes the deny that is recorded and returned.
	Express func(*checkpoints.Result) error
}

// Ask is how a front door with its own wire format gets a decision. The server
// supplies it, and authorises and records each request that passes through.
type Ask func(Request) Decision

// ParseBody reads the JSON of a request. The result shares memory with body.
func ParseBody(body []byte) (value.Value, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		return value.Value{}, verdict.RequestInvalid.Errorf("the request body is empty")
	}
	document, err := value.Parse(body)
	if errors.Is(err, value.ErrLimit) {
		return document, verdict.ResourceLimitExceeded.Errorf("the request body: %w", err)
	} else if err != nil {
		return document, verdict.RequestInvalid.Errorf("the request body is not valid JSON: %w", err)
	}
	return document, nil
}

var envelopeMembers = []string{"snapshot", "manifest", "mode", "annotations", "intervention_point"}

// NewRequest reads an ACS request envelope. If checkpoint is "", the envelope must name one.
func NewRequest(checkpoint string, envelope value.Value) (Request, error) {
	r := Request{
		Checkpoint:  checkpoint,
		Snapshot:    envelope.Get("snapshot"),
		Annotations: envelope.Get("annotations"),
		Manifest:    envelope.Get("manifest"),
	}
	mode, named := envelope.Get("mode"), envelope.Get("intervention_point")
	if mode.Str() == checkpoints.EvaluateOnly.String() {
		r.Mode = checkpoints.EvaluateOnly
	}
	if checkpoint == "" {
		r.Checkpoint = named.Str()
	}
	unknown := func(m value.Member) bool { return !slices.Contains(envelopeMembers, m.Key.Str()) }
	problem := ""
	switch {
	case envelope.Kind() != value.ObjectKind:
		problem = "the request must be a JSON object"
	case slices.ContainsFunc(envelope.Members(), unknown):
		problem = "the request has an unknown member; it may have " + strings.Join(envelopeMembers, ", ")
	case r.Snapshot.Kind() != value.ObjectKind:
		problem = "snapshot is required, and must be an object"
	case mode.Present() && mode.Str() != r.Mode.String():
		problem = "mode must be enforce or evaluate_only"
	case r.Checkpoint == "":
		problem = "intervention_point must name a checkpoint"
	case named.Present() && named.Str() != r.Checkpoint:
		problem = "intervention_point must be the checkpoint that is being asked"
	case r.Annotations.Present() && r.Annotations.Kind() != value.ObjectKind:
		problem = "annotations must be an object"
	case r.Manifest.Present() && r.Manifest.Kind() != value.ObjectKind && r.Manifest.Str() == "":
		problem = "manifest must be the name of a loaded manifest, or a whole manifest as an object"
	default:
		return r, nil
	}
	return r, verdict.RequestInvalid.Errorf("%s", problem)
}

// NewResumeRequest is [NewRequest] for an envelope that also has a grant.
func NewResumeRequest(checkpoint string, envelope value.Value) (Request, error) {
	grant := strings.TrimSpace(envelope.Get("grant").Str())
	if envelope.Kind() == value.ObjectKind {
		envelope = value.SortedObject(slices.DeleteFunc(slices.Clone(envelope.Members()), func(m value.Member) bool { return m.Key.Str() == "grant" }))
	}
	r, err := NewRequest(checkpoint, envelope)
	if r.Grant = grant; err == nil && grant == "" {
		err = verdict.RequestInvalid.Errorf("grant is required, as the string that acsd approve prints")
	}
	return r, err
}
