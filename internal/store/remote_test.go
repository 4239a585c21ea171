package store_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/util"
	"go.uber.org/zap"

	"acsd/internal/acsdtest"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/store"
)

// signer signs as opa sign does, with OPA's own code.
func signer(t *testing.T) (publicKeyFile string, sign func(acsdtest.Files) acsdtest.Files) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public, _ := x509.MarshalPKIXPublicKey(key.Public())
	dir := acsdtest.Files{"key.pub": string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))}.Write(t, t.TempDir())
	return filepath.Join(dir, "key.pub"), func(files acsdtest.Files) acsdtest.Files {
		hasher, _ := bundle.NewSignatureHasher(bundle.SHA256)
		var listed []bundle.FileInfo
		for name, text := range files {
			var content any = []byte(text)
			if bundle.IsStructuredDoc(name) {
				content = nil
				must(t, util.Unmarshal([]byte(text), &content))
			}
			sum, err := hasher.HashFile(content)
			must(t, err)
			listed = append(listed, bundle.NewFile(name, fmt.Sprintf("%x", sum), "SHA-256"))
		}
		config := bundle.NewSigningConfig(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), "ES256", "")
		token, err := bundle.GenerateSignedToken(listed, config, "")
		must(t, err)
		signatures, _ := json.Marshal(bundle.SignaturesConfig{Signatures: []string{token}})
		return with(files, ".signatures.json", string(signatures))
	}
}

// origin serves one file with an ETag, or fails while it has none.
type origin struct {
	content     atomic.Pointer[string]
	notModified atomic.Int64
}

func (o *origin) config(t *testing.T, name string, settings store.RemoteSettings) store.LiveConfig {
	settings.PoliciesPoll = 20 * time.Millisecond
	config := store.LiveConfig{Root: "https://policies.example/" + name + "?secret", Remote: settings, Log: zap.NewNop()}
	config.Options.Client = fetchtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		content := o.content.Load()
		if content == nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(*content)))
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			o.notModified.Add(1)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(*content))
	})
	return config
}

func TestOnlyATrustedRemoteRootLoads(t *testing.T) {
	key, sign := signer(t)
	_, signOther := signer(t)
	plain := with(blocking("rm"), "policy/flags/data.yaml", "strict: true\nratio: 1.0")
	signed, keyed, unsigned := sign(plain), store.RemoteSettings{PoliciesKey: key}, archive(t, plain)
	for name, c := range map[string]struct {
		archive  string
		settings store.RemoteSettings
		problem  string
	}{
		"signed":              {archive(t, signed), keyed, "<nil>"},
		"pinned":              {unsigned, store.RemoteSettings{PoliciesSHA256: fetchtest.Pin(unsigned)}, "<nil>"},
		"unsigned, and meant": {unsigned, store.RemoteSettings{PoliciesUnsigned: true}, "<nil>"},
		"no flag":             {unsigned, store.RemoteSettings{}, "needs --policies-key"},
		"wrong pin":           {unsigned, store.RemoteSettings{PoliciesSHA256: fetchtest.Pin("")}, "does not match its pin"},
		"unsigned":            {unsigned, keyed, "is not signed"},
		"another key":         {archive(t, signOther(plain)), keyed, "is not signed with the key"},
		"a file changed":      {archive(t, with(signed, "policy/data.json", `{"blocked": []}`)), keyed, "digest mismatch"},
		"a file added":        {archive(t, with(signed, "policy/q.rego", "package q")), keyed, "not included"},
		"a file removed":      {archive(t, with(signed, "policy/flags/data.yaml", "")), keyed, "is missing"},
		"YAML respelled":      {archive(t, with(signed, "policy/flags/data.yaml", "strict: yes\nratio: 1.0")), keyed, "digest mismatch"},
	} {
		var o origin
		o.content.Store(&c.archive)
		if _, err := store.Open(t.Context(), o.config(t, "root.tar.gz", c.settings)); !strings.Contains(fmt.Sprint(err), c.problem) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%s: %v, want %s", name, err, c.problem)
		}
	}
}

func TestAFleetKeepsItsLastGoodRevisionUntilTheAgeLimit(t *testing.T) {
	t.Parallel()
	key, sign := signer(t)
	var o origin
	var failures atomic.Int64
	o.content.Store(new(archive(t, sign(blocking("old")))))
	config := o.config(t, "root.tar.gz", store.RemoteSettings{PoliciesKey: key})
	config.Reloaded = func(ok bool) {
		if !ok {
			failures.Add(1)
		}
	}
	patient := follow(t, config)
	limited := follow(t, o.config(t, "root.tar.gz", store.RemoteSettings{PoliciesKey: key, PoliciesMaxAge: time.Second}))
	acsdtest.Eventually(t, "the ETag was used", func() bool { return o.notModified.Load() > 0 })

	current := archive(t, sign(blocking("new")))
	o.content.Store(&current)
	until(t, patient, "", "new", "matched")
	for _, outage := range []*string{new(archive(t, blocking("tampered"))), nil} {
		before := failures.Load()
		o.content.Store(outage)
		acsdtest.Eventually(t, "the failure was counted", func() bool { return failures.Load() > before })
		until(t, limited, "", "a", "manifest_invalid")
		if reason(t, patient.Revision(), "", "new") != "matched" || reason(t, patient.Revision(), "", "a") != "" || patient.Age() <= 0 {
			t.Error("the last good revision was not kept")
		}
		o.content.Store(&current)
		until(t, limited, "", "a", "")
	}
}

func TestAManifestAtAURLIsPolled(t *testing.T) {
	t.Parallel()
	answering := func(reason string) *string {
		return new(strings.Replace(acsdtest.Manifest("input"), "rego, bundle: ./policy, query: data.p.verdict", "test, verdict: {decision: warn, reason: "+reason+"}", 1))
	}
	var o origin
	o.content.Store(answering("first"))
	live := follow(t, o.config(t, "manifest.yaml", store.RemoteSettings{PoliciesUnsigned: true}))
	until(t, live, "", "a", "first")
	o.content.Store(new("policies: {"))
	until(t, live, "", "a", "manifest_invalid")
	o.content.Store(answering("second"))
	until(t, live, "", "a", "second")
}
