package grant_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"acsd/internal/grant"
	"acsd/internal/source"
)

func verifier(resolver string) (*grant.Verifier, error) {
	approval, err := source.Decode("manifest.yaml", "manifest.yaml", []byte("resolvers: {r: {"+resolver+"}}"))
	if err != nil {
		return nil, err
	}
	private, public, _ := grant.NewKey()
	return grant.NewVerifier(approval, source.NewTree("", fstest.MapFS{
		"a.pub": {Data: public}, "a.key": {Data: private}, "empty.yaml": {}, "null.json": {Data: []byte("null")},
		"lines.yaml": {Data: []byte("AAAAAAAAAA\nBBBBBBBBBB\n")},
	}), false)
}

func TestResolversThatWouldMisleadDoNotLoad(t *testing.T) {
	for resolver, want := range map[string]string{
		"type: signed_grant, keys: [a.pub], revoked: [AAAAAAAAAA]": "<nil>",
		"type: queue, keys: 7":                                   "<nil>",
		"type: signed_grants, keys: [a.pub]":                     `did you mean "signed_grant"`,
		"type: signed_grant":                                     "keys: is missing",
		"type: signed_grant, keys: [a.key]":                      "not an Ed25519 public key",
		"type: signed_grant, keys: [a.pub], revoke: x":           `did you mean "revoked"`,
		"type: signed_grant, keys: [a.pub], revoked: gone.yaml":  "no such file",
		"type: signed_grant, keys: [a.pub], revoked: empty.yaml": "is written []",
		"type: signed_grant, keys: [a.pub], revoked: null.json":  "is written []",
		"type: signed_grant, keys: [a.pub], revoked: lines.yaml": "must be of type array",
	} {
		if _, err := verifier(resolver); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %s", resolver, err, want)
		}
	}
}

// The format is documented, so a grant that openssl signed must verify.
func TestAGrantFromAnotherSigner(t *testing.T) {
	v, err := verifier(`type: signed_grant, keys: ["-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAOJfG/QRGGVkLYapKY419TEcGIrTIVRsOtHT1HAwp7J8=\n-----END PUBLIC KEY-----\n"]`)
	if err != nil {
		t.Fatal(err)
	}
	const token = "eyJhbGciOiJFZERTQSIsInR5cCI6ImFjc2QtZ3JhbnQrand0In0." +
		"eyJqdGkiOiJBQUFBQUFBQUFBIiwic3ViIjoiZGVzayIsIm1hbmlmZXN0IjoiZGVmYXVsdCIsImlkZW50aXR5Ijoic2hhMjU2OmFiIiwiZXhwIjoxMDAwfQ." +
		"BCFvMHcpdRc3cTeg9qmoqcyF9d8iyM_31Gy1Brei1swUCxWF8aT-I-GvgWf5HWezZX4cAY9uFBvKKQcm4AKCAA"
	for now, valid := range map[int64]bool{999: true, 1000: false} {
		if claims, err := v.Verify(token, "default", "sha256:ab", time.Unix(now, 0)); (err == nil) != valid || valid && claims.Approver != "desk" {
			t.Errorf("at %d: %v", now, err)
		}
	}
}
