package store

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"

	"acsd/internal/source"
	"acsd/internal/value"
)

const signaturesFile = ".signatures.json"

// verifier checks OPA bundle signatures against one public key.
type verifier struct {
	key        string
	algorithms []string // those that the key's type allows; never one with a shared secret
}

func newVerifier(file string) (*verifier, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--policies-key: %w", err)
	}
	var key any
	block, _ := pem.Decode(source.Text(data))
	if block != nil {
		key, err = x509.ParsePKIXPublicKey(block.Bytes)
	}
	if block == nil || err != nil {
		return nil, fmt.Errorf("--policies-key: %s is not a public key in PEM (BEGIN PUBLIC KEY)", file)
	}
	v := &verifier{key: string(pem.EncodeToMemory(block))}
	switch key.(type) {
	case *ecdsa.PublicKey:
		v.algorithms = []string{"ES256", "ES384", "ES512"}
	case ed25519.PublicKey:
		v.algorithms = []string{"EdDSA"}
	default:
		v.algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
	}
	return v, nil
}

// verify checks that the signature covers exactly the files that are there.
func (v *verifier) verify(files *source.Tree) error {
	refuse := func(format string, args ...any) error {
		return source.Problem{File: files.Display("."), Message: fmt.Sprintf(format, args...)}
	}
	var signatures bundle.SignaturesConfig
	if data, err := files.Read(signaturesFile); err != nil || json.Unmarshal(data, &signatures) != nil {
		return refuse("is not signed: it has no readable %s", signaturesFile)
	}
	signed, err := v.signedFiles(signatures)
	if err != nil {
		return refuse("is not signed with the key in --policies-key: %v", err)
	}
	for _, name := range files.Names() {
		if name == signaturesFile {
			continue
		}
		content, err := asSigned(files, name)
		if err == nil {
			err = bundle.VerifyBundleFile(name, *bytes.NewBuffer(content), signed)
		}
		if err != nil {
			return refuse("does not match its signature: %v", err)
		}
	}
	for name := range signed {
		return refuse("does not match its signature: %q is missing", name)
	}
	return nil
}

func (v *verifier) signedFiles(signatures bundle.SignaturesConfig) (signed map[string]bundle.FileInfo, firstErr error) {
	for _, algorithm := range v.algorithms {
		keys := map[string]*bundle.KeyConfig{"key": {Key: v.key, Algorithm: algorithm}}
		listed, err := new(bundle.DefaultVerifier).VerifyBundleSignature(signatures, bundle.NewVerificationConfig(keys, "key", "", nil))
		if err == nil {
			signed = map[string]bundle.FileInfo{}
			for name, info := range listed {
				signed[strings.TrimLeft(name, "/")] = info
			}
			return signed, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// asSigned returns what to hash for a file. OPA signs the meaning of YAML data
// and not its bytes, so it must be the meaning that acsd reads: where OPA takes
// yes for true, swapping one for the other would otherwise go unnoticed.
func asSigned(files *source.Tree, name string) ([]byte, error) {
	if !bundle.IsYAMLDataFile(name) {
		return files.Read(name)
	}
	doc, err := files.Decode(name)
	return value.AppendJSON([]byte("---\n"), doc.Value), err
}
