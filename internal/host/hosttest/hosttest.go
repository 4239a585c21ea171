// Package hosttest serves a policy that reaches any verdict on request, for the tests of the commands that enforce them.
package hosttest

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"

	"acsd/internal/host"
	"acsd/internal/server"
	"acsd/internal/store"
)

// Secret is what the policy masks in a prompt or a result.
const Secret = "hunter2"

//go:embed policy/cues.rego
var policy []byte

// Manifest is the part of the manifest that tests vary.
type Manifest struct {
	Catalog     string // a YAML mapping of tools; "" means that none is enforced
	SkipResults bool   // leave post_tool_call unbound
}

// Local returns options that run the policy in the caller's process.
func Local(t testing.TB, m Manifest) host.Options {
	t.Helper()
	manifest := `agent_control_specification_version: 0.3.1-beta
policies: {p: {type: rego, bundle: ., query: data.cues.verdict}}
tools: ` + cmp.Or(m.Catalog, "{}") + `
intervention_points:
  agent_startup: {policy_target: $.agent, policy: {id: p}}
  input: {policy_target: $.input, policy: {id: p}}
`
	named := ""
	if m.Catalog != "" {
		named = ", tool_name_from: $.tool_call.name"
	}
	manifest += fmt.Sprintf("  pre_tool_call: {policy_target: $.tool_call.args, policy: {id: p}%s}\n", named)
	if !m.SkipResults {
		manifest += "  post_tool_call: {policy_target: $.tool_result, policy: {id: p}}\n"
	}
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "manifest.yaml"), []byte(manifest), 0o600))
	must(t, os.WriteFile(filepath.Join(root, "policy.rego"), policy, 0o600))

	var options host.Options
	_, err := kong.Must(&options).Parse([]string{"--policies", root, "--timeout", "1m", "--deadline", "1m"})
	must(t, err)
	return options
}

// Routes returns the server's routes for local options.
func Routes(t testing.TB, options host.Options) http.Handler {
	t.Helper()
	revision, err := store.Load(t.Context(), options.Policies, options.Settings.StoreOptions())
	must(t, err)
	return server.Local(revision, options.Settings)
}

// Serve starts a server on the policy, and returns options that ask it.
func Serve(t testing.TB, m Manifest) (host.Options, *httptest.Server) {
	t.Helper()
	options := Local(t, m)
	running := httptest.NewServer(Routes(t, options))
	t.Cleanup(running.Close)
	options.Policies, options.URL = "", running.URL
	return options, running
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
