// Package grant signs and verifies approvals. A grant is an Ed25519 JWS over
// one exact action, so any replica can check it and no server has to keep it.
package grant

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"time"

	"github.com/lestrrat-go/jwx/v3/jwa"
	"github.com/lestrrat-go/jwx/v3/jws"

	"acsd/internal/source"
)

// mediaType keeps a JWS that the same key signed for another purpose from passing as a grant.
const mediaType = "acsd-grant+jwt"

// Claims is what an approver signs.
type Claims struct {
	ID       string `json:"jti"`
	Approver string `json:"sub"`
	Manifest string `json:"manifest"`
	Identity string `json:"identity"` // the enforced_identity of the action
	Expires  int64  `json:"exp"`      // in Unix seconds
}

// Sign returns a new grant, in compact form.
func Sign(key ed25519.PrivateKey, approver, manifest, identity string, expires time.Time) (token string, claims Claims, err error) {
	claims = Claims{ID: rand.Text(), Approver: approver, Manifest: manifest, Identity: identity, Expires: expires.Unix()}
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", claims, err
	}
	header := jws.NewHeaders()
	if err := header.Set(jws.TypeKey, mediaType); err != nil {
		return "", claims, err
	}
	signed, err := jws.Sign(payload, jws.WithKey(jwa.EdDSA(), key, jws.WithProtectedHeaders(header)))
	return string(signed), claims, err
}

// NewKey returns a key pair in PEM, as openssl genpkey -algorithm ed25519 would write it.
func NewKey() (private, public []byte, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(privateKey)
	public, publicErr := x509.MarshalPKIXPublicKey(publicKey)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}),
		errors.Join(privateErr, publicErr)
}

// ParsePrivateKey reads the private half of [NewKey].
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	return parseKey[ed25519.PrivateKey](data, x509.ParsePKCS8PrivateKey, "private")
}

func parseKey[K any](data []byte, parse func([]byte) (any, error), half string) (key K, err error) {
	if block, rest := pem.Decode(source.Text(data)); block != nil {
		if extra, _ := pem.Decode(rest); extra != nil {
			return key, errors.New("holds more than one key; give each a file of its own")
		}
		parsed, _ := parse(block.Bytes) // nil if it fails
		if key, ok := parsed.(K); ok {
			return key, nil
		}
	}
	return key, errors.New("is not an Ed25519 " + half + " key in PEM; acsd approve --new-key makes a pair")
}
