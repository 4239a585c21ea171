//go:build e2e

// Package bundles_test serves acsd a bundle that the real opa built and signed.
package bundles_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const build = `
openssl genpkey -algorithm RSA -out signing.key && openssl pkey -in signing.key -pubout -out signing.pub
openssl genpkey -algorithm RSA -out stranger.key
opa build --bundle root --signing-key signing.key -o first.tar.gz
sed -i 's/"bad"/"worse"/' root/p.rego
opa build --bundle root --signing-key signing.key -o second.tar.gz
opa build --bundle root --signing-key stranger.key -o foreign.tar.gz
opa build --bundle root -o unsigned.tar.gz
repack() { mkdir "$1" && tar xzf first.tar.gz -C "$1" && (cd "$1" && eval "$2" && tar czf "../$1.tar.gz" .); }
repack intact true
repack edited 'sed -i s/deny/allow/ $(find . -name p.rego)'
repack padded 'echo "package extra" > extra.rego'
`

func TestOnlyASignedBundleLoads(t *testing.T) {
	dir := acsdtest.Files{
		"root/acs_manifest/data.yaml": strings.Replace(acsdtest.Manifest("input"), "./policy", ".", 1),
		"root/p.rego":                 acsdtest.DenyIf(`x == "bad"`),
	}.Write(t, t.TempDir())
	t.Chdir(dir)
	rig.Run(t, "bash", "-euc", build)

	var published atomic.Value
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		archive, _ := os.ReadFile(filepath.Join(dir, published.Load().(string)+".tar.gz"))
		_, _ = w.Write(archive)
	}))
	defer origin.Close()
	acsdtest.Files{"origin.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: origin.Certificate().Raw}))}.Write(t, dir)
	t.Setenv("SSL_CERT_FILE", "origin.crt")
	address := acsdtest.FreeAddress(t)
	serve := []string{
		rig.Acsd(), "serve", "--listen", address, "--timeout", "1m",
		"--policies", origin.URL + "/root.tar.gz", "--policies-key", "signing.pub", "--policies-poll", "1s",
	}

	for _, name := range []string{"edited", "padded", "foreign", "unsigned"} {
		published.Store(name)
		output, err := rig.Command(t, serve...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "sign") {
			t.Errorf("%s: %v: %s", name, err, output)
		}
	}

	published.Store("intact")
	rig.Start(t, rig.Command(t, serve...))
	caller := rig.Caller{URL: "http://" + address}
	caller.Await(t, "/readyz")
	decide := func(x string) string { return caller.Decide("input", `{"snapshot":{"x":"`+x+`"}}`).Body }
	rig.Contains(t, decide("worse"), `"allow"`)

	published.Store("edited")
	acsdtest.Eventually(t, "the edited bundle was refused", func() bool {
		return !strings.Contains(caller.Get("/metrics").Body, `acsd_policy_reloads_total{outcome="failure"} 0`)
	})
	rig.Contains(t, decide("bad"), `"matched"`)

	published.Store("second")
	acsdtest.Eventually(t, "the next signed bundle served", func() bool { return strings.Contains(decide("worse"), `"matched"`) })
}
