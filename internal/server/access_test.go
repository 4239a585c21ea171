package server

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acsd/internal/access"
	"acsd/internal/acsdtest"
)

func gated(t *testing.T, settings access.Settings) func(*Config) {
	gate, err := access.NewGate(settings, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	return func(c *Config) { c.Gate = gate }
}

func TestEachScopeOpensOnlyItsOwnDoors(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.yaml")
	mint := func(name string, scope access.Scope, manifest string, expires time.Time) string {
		token, err := access.Mint(file, access.Caller{Name: name, Scopes: []access.Scope{scope}, Manifests: []string{manifest}}, expires)
		must(t, err)
		return "Bearer " + token
	}
	callers := map[string]string{
		"nobody": "", "stranger": "Bearer acsd_WRONG", "expired": mint("expired", access.Decide, "*", time.Now().Add(-time.Hour)),
		"elsewhere": mint("elsewhere", access.Decide, "other", time.Time{}),
	}
	for _, scope := range access.Scopes {
		callers[string(scope)] = mint(string(scope), scope, "default", time.Time{})
	}
	files := acsdtest.Files{}
	for name, content := range simple {
		files[name], files["other/"+name] = content, content
	}
	h := serve(t, files, gated(t, access.Settings{Tokens: file}))
	for _, door := range []struct{ path, body, open string }{
		{input, good, "decide"},
		{input, `{"snapshot":{"x":1},"manifest":"other"}`, "elsewhere"},
		{input, `{"snapshot":{"x":1},"manifest":"absent"}`, ""},
		{input, inline(`"type":"test","verdict":{"decision":"allow"}`, ""), "inline"},
		{input + "/resume", `{"snapshot":{"x":1},"grant":"g"}`, "decide"},
		{input + "/explain", good, "operate"},
		{input + "/explain", `{"snapshot":{"x":1},"manifest":"other"}`, ""},
		{input + "/explain", inline(`"type":"test","verdict":{"decision":"allow"}`, ""), ""},
		{"/beta/litellm_basic_guardrail_api", `{"input_type":"request","texts":["hi"]}`, "decide"},
		{"/v1/manifests", "", "decide elsewhere operate"},
		{"/v1/activity", "", "operate"},
		{"/metrics", "", "metrics"},
		{"/console/", "", "nobody stranger expired elsewhere decide inline operate metrics"},
		{"/readyz", "", "nobody stranger expired elsewhere decide inline operate metrics"},
	} {
		for name, token := range callers {
			r := h.get(door.path, "Authorization", token)
			if door.body != "" {
				r = h.post(door.path, door.body, "Authorization", token)
			}
			want := 403
			if strings.Contains(door.open, name) {
				want = 200
			} else if strings.Contains("nobody stranger expired", name) {
				want = 401
			}
			if r.status != want {
				t.Errorf("%s %.50s as %s: %d, want %d", door.path, door.body, name, r.status, want)
			}
		}
	}
	r := h.post("/v1/batch", `{"requests":[{"intervention_point":"input","snapshot":{"x":1}},{"intervention_point":"input","snapshot":{"x":1},"manifest":"other"}]}`,
		"Authorization", callers["decide"])
	if r.Results[0].outcome() != "allow" || r.Results[1].outcome() != "deny request_invalid" {
		t.Error(r.body)
	}
	for _, path := range []string{"/v1/manifests", "/v1/activity"} {
		if body := h.get(path, "Authorization", callers["operate"]).body; strings.Contains(body, `"other"`) || !strings.Contains(body, `"default"`) {
			t.Errorf("%s shows the wrong manifests: %s", path, body)
		}
	}
	acsdtest.Eventually(t, "the audit log named the caller", func() bool { return strings.Contains(h.audit.String(), `"caller":"elsewhere"`) })
}

func TestAnOpenLoopbackListenerTurnsAwayOtherOrigins(t *testing.T) {
	h := serve(t, simple, gated(t, access.Settings{}))
	h.post(input, good).want(t, 200, "allow")
	h.post(input, good, "Origin", "http://localhost").want(t, 200, "allow")
	h.post(input, good, "Origin", "https://page.example").want(t, 403, "deny request_invalid")
	h.post(input, good, "Origin", "null").want(t, 403, "deny request_invalid")
	h.get("/v1/activity", "Sec-Fetch-Site", "cross-site").want(t, 403, "deny request_invalid")
	h.get("/console/main.js", "Sec-Fetch-Site", "cross-site").want(t, 403, "deny request_invalid")
	contains(t, h.get("/console/").header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
}
