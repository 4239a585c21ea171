package grant

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lestrrat-go/jwx/v3/jwa"
	"github.com/lestrrat-go/jwx/v3/jws"

	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const (
	resolverType  = "signed_grant"
	maxTokenBytes = 4096
)

var idShape = regexp.MustCompile(`^[\w-]{8,64}$`)

// Verifier holds the approvers that a manifest trusts, and the grants that it has revoked.
type Verifier struct {
	keys    []ed25519.PublicKey
	revoked map[string]bool
}

// NewVerifier reads the signed_grant resolvers of a manifest's approval section.
// It returns nil if there are none. Resolvers of other types are the host's concern.
func NewVerifier(approval source.Node, files *source.Tree, inline bool) (*Verifier, error) {
	v := &Verifier{revoked: map[string]bool{}}
	var problems source.Problems
	for _, resolver := range approval.Member("resolvers").Entries() {
		switch kind := resolver.Member("type"); {
		case kind.Str() != resolverType && source.Nearest(kind.Str(), []string{resolverType}) != "":
			problems.Add(kind.OneOf(resolverType))
		case kind.Str() != resolverType:
		case inline:
			problems.Add(kind.Errorf("an inline manifest cannot name approvers"))
		default:
			problems.Add(resolver.Closed("type", "keys", "revoked"))
			problems.Add(v.trust(resolver.Member("keys"), files))
			problems.Add(v.revoke(resolver.Member("revoked"), files))
		}
	}
	if len(v.keys) == 0 || len(problems) > 0 {
		return nil, problems.Err()
	}
	return v, nil
}

// trust adds keys, each a file name or the PEM itself.
func (v *Verifier) trust(keys source.Node, files *source.Tree) error {
	if !keys.Present() {
		return keys.Errorf("is missing; list the approvers' public keys")
	}
	var problems source.Problems
	for _, entry := range keys.Elements() {
		data, err := []byte(entry.Str()), entry.Required(value.StringKind)
		if problems.Add(err) {
			continue
		}
		if !strings.HasPrefix(entry.Str(), "-----") {
			data, err = files.Read(entry.Path())
		}
		var key ed25519.PublicKey
		if err == nil {
			key, err = parseKey[ed25519.PublicKey](data, x509.ParsePKIXPublicKey, "public")
		}
		if err != nil {
			problems.Add(entry.Errorf("%v", err))
		}
		v.keys = append(v.keys, key)
	}
	return problems.Err()
}

// revoke adds grant ids, from a list or from a file that holds one.
func (v *Verifier) revoke(list source.Node, files *source.Tree) error {
	if named := list; named.Kind() == value.StringKind {
		var err error
		// A file that is empty or null is refused, since it may be half written or a failed export.
		if list, err = files.Decode(named.Path()); err == nil {
			err = list.Required(value.ArrayKind)
		}
		if err != nil {
			return named.Errorf("%v (a list of no grants is written [])", err)
		}
	}
	var problems source.Problems
	problems.Add(list.Optional(value.ArrayKind))
	for _, entry := range list.Elements() {
		id := strings.TrimPrefix(entry.Str(), EvidencePrefix)
		if !idShape.MatchString(id) {
			problems.Add(entry.Errorf("is not the id of a grant"))
		}
		v.revoked[id] = true
	}
	return problems.Err()
}

// EvidencePrefix comes before a grant's id in the evidence of the allow that it gave.
const EvidencePrefix = "grant:"

// Verify returns the claims of a grant that approves this action under this manifest at this time.
func (v *Verifier) Verify(token, manifest, identity string, now time.Time) (Claims, error) {
	if v == nil {
		return Claims{}, verdict.ApprovalResolverMissing.Errorf("the manifest has no %s resolver with a key", resolverType)
	}
	claims, signed := v.open(token)
	problem := ""
	switch {
	case !signed:
		problem = "is not signed by an approver that the manifest trusts"
	case claims.Manifest != manifest:
		problem = "is for another manifest; sign it with --manifest " + manifest
	case now.Unix() >= claims.Expires:
		problem = "has expired"
	case v.revoked[claims.ID]:
		problem = "has been revoked"
	case claims.Identity != identity:
		return Claims{}, verdict.ApprovalActionMismatch.Errorf("the grant is for another action; the snapshot must be exactly the one that was approved")
	default:
		return claims, nil
	}
	return Claims{}, verdict.ApprovalResolverFailed.Errorf("the grant %s", problem)
}

func (v *Verifier) open(token string) (claims Claims, ok bool) {
	if len(token) > maxTokenBytes {
		return claims, false
	}
	var message jws.Message
	signedBy := func(key ed25519.PublicKey) bool {
		_, err := jws.Verify([]byte(token), jws.WithCompact(), jws.WithKey(jwa.EdDSA(), key), jws.WithMessage(&message))
		return err == nil
	}
	if !slices.ContainsFunc(v.keys, signedBy) {
		return claims, false
	}
	kind, _ := message.Signatures()[0].ProtectedHeaders().Type()
	ok = kind == mediaType && json.Unmarshal(message.Payload(), &claims) == nil && idShape.MatchString(claims.ID)
	return claims, ok
}
