package acsd

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Only the policy input says where in the snapshot a transformed target belongs.
const withTargetPath = "?policy_input=transform"

// Mode says whether a verdict is meant to be enforced.
type Mode string

// The two modes. The zero Mode is Enforce.
const (
	Enforce      Mode = "enforce"
	EvaluateOnly Mode = "evaluate_only"
)

// Request asks for one verdict. [Host.Request] builds one in the standard shape.
type Request struct {
	Checkpoint Checkpoint `json:"intervention_point"`
	// Snapshot is anything that encodes as a JSON object. A [json.RawMessage]
	// within it keeps its digits and its keys.
	Snapshot any  `json:"snapshot"`
	Mode     Mode `json:"mode,omitempty"`
	// Annotations holds the outputs of the annotators that the host runs, by name.
	Annotations map[string]any `json:"annotations,omitempty"`
}

// Decide asks for a verdict. Any failure is a deny, with the cause in [Result.Err].
func (c *Client) Decide(ctx context.Context, request Request) Result {
	return c.ask(ctx, "", request, "")
}

// Resume asks again about an escalated request, with a grant from acsd approve.
// The snapshot must be the one that escalated, timestamp included.
func (c *Client) Resume(ctx context.Context, request Request, grant string) Result {
	return c.ask(ctx, "/resume", request, strings.TrimSpace(grant))
}

func (c *Client) ask(ctx context.Context, route string, request Request, grant string) Result {
	body, err := encode(struct {
		Request
		Manifest string `json:"manifest,omitempty"`
		Grant    string `json:"grant,omitempty"`
	}{request, c.config.Manifest, grant})
	if err != nil {
		return notJSON(err)
	}
	a, err := c.exchange(ctx, http.MethodPost, "/v1/checkpoints/"+url.PathEscape(string(request.Checkpoint))+route+withTargetPath, body)
	if err != nil {
		return noVerdict(err)
	}
	return a.result(a.body, request.Mode)
}

// Batch decides several requests under one revision of the policy. It returns one result for each, in order.
func (c *Client) Batch(ctx context.Context, requests []Request) []Result {
	if len(requests) == 0 {
		return nil
	}
	all := func(r Result) []Result { return slices.Repeat([]Result{r}, len(requests)) }
	body, err := encode(struct {
		Manifest string    `json:"manifest,omitempty"`
		Requests []Request `json:"requests"`
	}{c.config.Manifest, requests})
	if err != nil {
		return all(notJSON(err))
	}
	a, err := c.exchange(ctx, http.MethodPost, "/v1/batch"+withTargetPath, body)
	if err != nil {
		return all(noVerdict(err))
	}
	if a.status != http.StatusOK {
		return all(a.result(a.body, Enforce))
	}
	var batch struct{ Results []json.RawMessage }
	if json.Unmarshal(a.body, &batch) != nil || len(batch.Results) != len(requests) {
		return all(noVerdict(a.nonsense("one result for each request")))
	}
	results := make([]Result, len(requests))
	for i, envelope := range batch.Results {
		results[i] = a.result(envelope, requests[i].Mode)
	}
	return results
}

// Manifest describes a loaded manifest.
type Manifest struct {
	Name        string       `json:"name"`
	Revision    string       `json:"revision"`
	Version     string       `json:"version"`
	Status      string       `json:"status"` // ok, stale or broken
	Error       string       `json:"error"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	Tools       []string     `json:"tools"` // nil if the catalog is not enforced
}

// Manifests lists the manifests that the token may use.
func (c *Client) Manifests(ctx context.Context) ([]Manifest, error) {
	a, err := c.exchange(ctx, http.MethodGet, "/v1/manifests", nil)
	if err != nil {
		return nil, err
	}
	var listing struct{ Manifests []Manifest }
	if a.status != http.StatusOK || json.Unmarshal(a.body, &listing) != nil || listing.Manifests == nil {
		return nil, a.nonsense("a list of manifests")
	}
	return listing.Manifests, nil
}

func (a answer) nonsense(wanted string) error {
	return fmt.Errorf("the answer from acsd (status %d) is not %s", a.status, wanted)
}
