package builtins

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

func TestStricterThanOPA(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, args, want string }{
		{"lower", `["rm"]`, failed},
		{"lower", `"RM"`, `"rm"`},
		{"gt", `null, 1000`, failed},
		{"lt", `"-5", 0`, failed},
		{"lte", `[], set()`, failed},
		{"gte", `1.5, 1`, `true`},
		{"equal", `"1", 1`, `false`},
		{"to_number", `"5,000"`, failed},
		{"to_number", `"0x1p-9999999"`, halted},
		{"to_number", `"+007.e1"`, `7e1`},
		{"to_number", `"-.5"`, `-0.5`},
		{"time.parse_rfc3339_ns", `"2026-01-01T00:00:00"`, failed},
		{"time.parse_rfc3339_ns", `"1970-01-01T00:00:01Z"`, `1000000000`},
		{"time.clock", `[0, "localtime"]`, halted},
		{"time.clock", `[0, "Asia//Tokyo"]`, halted},
		{"time.clock", `[0, "Asia/Tokyo"]`, `[9, 0, 0]`},
		{"json.unmarshal", "`{\"cmd\":\"rm\",\"c\\u006dd\":\"ls\"}`", halted},
		{"json.unmarshal", "`\"\\ud800\"`", halted},
		{"json.unmarshal", "`{} {}`", failed},
		{"json.unmarshal", "`{\"cmd\":\"ls\"}`", `{"cmd": "ls"}`},
		{"json.is_valid", "`{\"a\":1,\"a\":2}`", halted},
		{"json.is_valid", "`{\"a\":1`", `false`},
		{"json.is_valid", `5`, `false`},
		{"json.is_valid", "`{\"a\":1}`", `true`},
		{"yaml.unmarshal", `"a: 1\n\"a\": 2"`, halted},
		{"yaml.unmarshal", `"a: &a [*a]"`, limited},
		{"yaml.unmarshal", `"a: &a {x: 1}\nb: {<<: *a, x: 2}"`, `{"a": {"x": 1}, "b": {"x": 2}}`},
		{"yaml.is_valid", `"a: 1\na: 2"`, halted},
		{"yaml.is_valid", `"a: ["`, `false`},
		{"net.cidr_contains_matches", `"10.0.0.0/8", 5`, failed},
		{"net.cidr_contains_matches", `"10.0.0.0/8", ["10.0.0.1"]`, `{["10.0.0.0/8", 0]}`},
		{"json.match_schema", `{}, {"$ref": "file://` + file + `"}`, halted},
		{"json.match_schema", `{}, {"properties": {"const": {"$ref": "file://` + file + `"}}}`, halted},
		{"json.match_schema", `{}, {"properties": {"a": {"$id": "file://` + file + `#a", "not": {"$ref": "#/x"}}}, "x": {}}`, halted},
		{"json.match_schema", `{}, {"$ref": "#"}`, limited},
		{"json.match_schema", "`{\"a\":1,\"a\":2}`, {}", halted},
		{"json.match_schema", `{}, {"$id": "file:///absent#a", "allOf": [{"$ref": "#/x"}], "x": {"type": "object"}}`, `[true, []]`},
		{"io.jwt.encode_sign_raw", "`{\"alg\":\"PS256\"}`, `{}`, `{}`", halted},
		{"internal.template_string", `[{1, 2}]`, halted},
		{"internal.template_string", `["a", {[1]}, set()]`, `"a[1]<undefined>"`},
	} {
		if got := outcome(call(t, newMeter(t), c.name, term("["+c.args+"]").Items()...)); got != c.want {
			t.Errorf("%s(%s) = %s, want %s", c.name, c.args, got, c.want)
		}
	}
}

func TestTheHostsZoneIsIgnored(t *testing.T) {
	defer func(local *time.Location) { time.Local = local }(time.Local)
	time.Local = time.FixedZone("EST", -5*3600)
	if got := outcome(call(t, newMeter(t), "time.clock", term(`[0, "Local"]`))); got != "[0, 0, 0]" {
		t.Errorf("the local clock is %s", got)
	}
	if got := outcome(call(t, newMeter(t), "time.parse_ns", str("RFC822"), str("01 Jan 70 00:00 EST"))); got != "0" {
		t.Errorf("midnight EST is %s", got)
	}
}

func at(t *testing.T, snapshot string) *Meter {
	m := NewMeter(t.Context(), term(`{"snapshot": `+snapshot+`}`), testBudget)
	return &m
}

func inYear(t *testing.T, year int) *Meter {
	return at(t, fmt.Sprintf(`{"timestamp": "%d-06-01T00:00:00Z"}`, year))
}

func TestTheClockIsTheSnapshots(t *testing.T) {
	for snapshot, want := range map[string]string{
		`{"envelope": {"timestamp": "1970-01-01T00:00:01Z"}, "timestamp": "1970-01-01T00:00:02Z"}`: "1000000000",
		`{"envelope": {"timestamp": null}, "timestamp": "1970-01-01T01:00:02.5+01:00"}`:            "2500000000",
		`{"envelope": {"timestamp": "soon"}, "timestamp": "1970-01-01T00:00:02Z"}`:                 halted,
		`{"timestamp": 1769851800}`: halted,
		`{}`:                        halted,
	} {
		if got := outcome(call(t, at(t, snapshot), "time.now_ns")); got != want {
			t.Errorf("with %s, time.now_ns() = %s, want %s", snapshot, got, want)
		}
	}
}

// checkDates calls a verifier of something that was valid only in 2001.
func checkDates(t *testing.T, name string, args ...value.Value) {
	t.Helper()
	for year, want := range map[int]bool{2000: false, 2001: true, 2002: false} {
		if got, err := call(t, inYear(t, year), name, args...); err != nil || got.Items()[0].True() != want {
			t.Errorf("%s in %d: %v, %v", name, year, got, err)
		}
	}
	if got := outcome(call(t, at(t, `{}`), name, args...)); got != halted {
		t.Errorf("%s without a timestamp: %s", name, got)
	}
}

func TestTokensExpireByTheSnapshot(t *testing.T) {
	token, err := call(t, newMeter(t), "io.jwt.encode_sign",
		term(`[{"alg": "HS256"}, {"nbf": 978307200, "exp": 1009843200}, {"kty": "oct", "k": "c2VjcmV0"}]`).Items()...)
	if err != nil {
		t.Fatal(err)
	}
	checkDates(t, "io.jwt.decode_verify", token, term(`{"secret": "secret"}`))
	got, err := call(t, at(t, `{}`), "io.jwt.decode_verify", token, term(`{"secret": "secret", "time": 990000000000000000}`))
	if err != nil || !got.Items()[0].True() {
		t.Errorf("at a given time: %v, %v", got, err)
	}
}

func TestCertificatesExpireByTheSnapshot(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	root := &x509.Certificate{
		SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	root.Subject.CommonName = "root"
	leaf := *root
	leaf.Subject.CommonName, leaf.IsCA, leaf.URIs = "leaf", false, []*url.URL{{Scheme: "spiffe", Host: "leaf"}}
	var chain []byte
	for _, certificate := range []*x509.Certificate{root, &leaf} {
		der, err := x509.CreateCertificate(rand.Reader, certificate, root, public, private)
		if err != nil {
			t.Fatal(err)
		}
		chain = append(chain, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	const name = "crypto.x509.parse_and_verify_certificates"
	checkDates(t, name, str(string(chain)))
	checkDates(t, name+"_with_options", str(string(chain)), term(`{}`))
	got, _ := call(t, inYear(t, 2001), name, str(string(chain)))
	if verified := got.Items()[1].Items(); len(verified) != 2 || verified[0].Get("URIStrings").String() != `["spiffe://leaf"]` {
		t.Errorf("the chain is %v", verified)
	}
}

func TestErrorsHoldNoOperand(t *testing.T) {
	const marker = "73519"
	shapes := term(strings.ReplaceAll(`["(M", "M: {", "{M", M.5, ["M"], [M, "M"], {"M"}, {"M": "M"}, [{"op": "M", "path": "M"}]]`, "M", marker)).Items()
	failures := 0
	for name, b := range table() {
		arity := ast.BuiltinMap[name].Decl.Arity()
		if b.refused != "" || stock[name] == nil {
			continue
		}
		for _, first := range shapes {
			for _, rest := range shapes {
				args := append(operands(first), copies(arity, rest).Items()...)[:arity]
				if _, err := call(t, newMeter(t), name, args...); err != nil {
					if failures++; strings.Contains(err.Error(), marker) {
						t.Fatalf("%s%v: %v", name, args, err)
					}
				}
			}
		}
	}
	if failures < 1000 {
		t.Errorf("only %d calls failed", failures)
	}
}
