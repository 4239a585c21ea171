package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acsd/internal/acsdtest"
	"acsd/internal/store"
)

const corpus = "testdata/conformance/"

// difference is where acsd departs from the reference runtime on purpose.
type difference struct {
	Expect map[string]any
	Also   []string
	Valid  *bool
}

func readCorpus[T any](t *testing.T, name string) (cases []T, differences map[string]difference) {
	data, err := os.ReadFile(corpus + "differences.json")
	must(t, err)
	must(t, json.Unmarshal(data, &differences))
	data, err = os.ReadFile(corpus + name)
	must(t, err)
	for line := range strings.Lines(string(data)) {
		var c T
		must(t, json.Unmarshal([]byte(line), &c))
		cases = append(cases, c)
	}
	return cases, differences
}

func TestResultsMatchTheReferenceRuntime(t *testing.T) {
	cases, differences := readCorpus[struct {
		ID, Manifest, Checkpoint, Mode string
		Snapshot                       string `json:"snapshot_json"`
		Expect                         map[string]any
	}](t, "cases.jsonl")
	settings := acsdtest.Settings()
	settings.MaxSnapshotBytes, settings.MaxPolicyOutputBytes = 1<<20, 256<<10 // the reference's limits
	servers := map[string]*harness{}
	for _, c := range cases {
		if servers[c.Manifest] == nil {
			servers[c.Manifest] = serveRoot(t, corpus+"policies/"+c.Manifest, settings)
		}
		r := servers[c.Manifest].post("/v1/checkpoints/"+c.Checkpoint, fmt.Sprintf(`{"mode":%q,"snapshot":%s}`, c.Mode, c.Snapshot))
		var got map[string]any
		must(t, json.Unmarshal([]byte(r.body), &got))
		maps.Copy(c.Expect, differences[c.ID].Expect)
		if verdict := got["verdict"].(map[string]any); strings.HasPrefix(r.Verdict.Reason, "runtime_error:") {
			delete(verdict, "message")
			if slices.Contains(differences[c.ID].Also, r.Verdict.Reason) {
				verdict["reason"] = c.Expect["verdict"].(map[string]any)["reason"]
			}
		}
		for _, member := range []string{"verdict", "transformed_policy_target", "input_identity", "enforced_identity"} {
			if !reflect.DeepEqual(c.Expect[member], got[member]) {
				t.Errorf("%s: %s is %v, want %v", c.ID, member, got[member], c.Expect[member])
			}
		}
	}
}

func TestManifestsLoadAsInTheReferenceRuntime(t *testing.T) {
	cases, differences := readCorpus[struct {
		ID    string
		YAML  string `json:"manifest_yaml"`
		Valid bool
	}](t, "manifests.jsonl")
	for _, c := range cases {
		if valid := differences[c.ID].Valid; valid != nil {
			c.Valid = *valid
		}
		root := acsdtest.Files{"manifest.yaml": c.YAML, "rego/p.rego": acsdtest.DenyIf("x == 1")}.Write(t, t.TempDir())
		if _, err := store.Load(t.Context(), root, acsdtest.Settings().StoreOptions()); (err == nil) != c.Valid {
			t.Errorf("%s: valid should be %t: %v", c.ID, c.Valid, err)
		}
	}
}
