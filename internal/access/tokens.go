package access

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.yaml.in/yaml/v3"

	"acsd/internal/source"
	"acsd/internal/value"
)

const (
	tokenFileVersion = 1
	tokenPrefix      = "acsd_" // lets a secret scanner know one
)

// tokens holds callers by the SHA-256 of their token. A token is 130 random
// bits, so a fast hash is enough, and the time a lookup takes gives none away.
type tokens map[[sha256.Size]byte]*holder

type holder struct {
	Caller
	expires time.Time // zero for never
}

func parseTokens(path string, data []byte) (tokens, error) {
	doc, err := source.Decode(path, path, data)
	if err != nil {
		return nil, err
	}
	var problems source.Problems
	problems.Add(doc.Closed("version", "tokens"))
	if version, _ := doc.Get("version").Int64(); version != tokenFileVersion {
		problems.Add(doc.Member("version").Errorf("must be %d", tokenFileVersion))
	}
	problems.Add(doc.Member("tokens").Optional(value.ArrayKind))
	all := tokens{}
	for _, entry := range doc.Member("tokens").Elements() {
		h, err := parseHolder(entry)
		problems.Add(err)
		hash, err := hex.DecodeString(entry.Get("sha256").Str())
		switch {
		case err != nil || len(hash) != sha256.Size:
			problems.Add(entry.Member("sha256").Errorf("must be 64 hexadecimal digits; acsd token writes them"))
		case all[[sha256.Size]byte(hash)] != nil:
			problems.Add(entry.Member("sha256").Errorf("is listed twice"))
		default:
			all[[sha256.Size]byte(hash)] = h
		}
	}
	return all, problems.Err()
}

func parseHolder(entry source.Node) (*holder, error) {
	var problems source.Problems
	problems.Add(entry.Closed("name", "sha256", "can", "manifests", "expires"))
	problems.Add(entry.Member("name").Required(value.StringKind))
	problems.Add(entry.Member("can").Required(value.ArrayKind))
	problems.Add(entry.Member("manifests").Required(value.ArrayKind))
	h := &holder{Caller: Caller{Name: entry.Get("name").Str()}}
	for _, scope := range entry.Member("can").Elements() {
		problems.Add(scope.OneOf(string(Decide), string(Inline), string(Operate), string(Metrics)))
		h.Scopes = append(h.Scopes, Scope(scope.Str()))
	}
	for _, manifest := range entry.Member("manifests").Elements() {
		problems.Add(manifest.Required(value.StringKind))
		h.Manifests = append(h.Manifests, manifest.Str())
	}
	if expires := entry.Member("expires"); expires.Defined() {
		var err error
		if h.expires, err = time.Parse(time.RFC3339, expires.Str()); err != nil {
			problems.Add(expires.Errorf("must be a time such as 2030-01-31T00:00:00Z"))
		}
	}
	return h, problems.Err()
}

// Mint adds a caller to a token file, which it creates if need be, and returns the new token.
// A zero expires means never. Comments in the file are kept.
func Mint(path string, caller Caller, expires time.Time) (token string, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The new content goes to a file whose name is also the lock, so two mints cannot lose a token.
	next, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s.new exists; remove it unless another acsd token is running", path)
	} else if err != nil {
		return "", err
	}
	defer func() {
		if _ = next.Close(); err != nil {
			_ = os.Remove(next.Name())
		}
	}()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		data, err = fmt.Appendf(nil, "version: %d\ntokens:\n", tokenFileVersion), nil
	}
	if err != nil {
		return "", err
	}
	token = tokenPrefix + rand.Text()
	if data, err = withToken(path, data, token, caller, expires); err != nil {
		return "", err
	}
	if info, statErr := os.Stat(path); statErr == nil {
		err = errors.Join(keepOwner(next, info), next.Chmod(info.Mode().Perm()))
	}
	_, writeErr := next.Write(data)
	if err = errors.Join(err, writeErr, next.Sync(), next.Close()); err != nil {
		return "", err
	}
	return token, os.Rename(next.Name(), path)
}

func withToken(path string, data []byte, token string, caller Caller, expires time.Time) ([]byte, error) {
	if filepath.Ext(path) == ".json" {
		return nil, errors.New("acsd token writes YAML; give the file another name")
	}
	if _, err := parseTokens(path, data); err != nil {
		return nil, err
	}
	var doc, entry yaml.Node
	err := errors.Join(yaml.Unmarshal(data, &doc), entry.Encode(struct {
		Name      string
		SHA256    string
		Can       []Scope   `yaml:",flow"`
		Manifests []string  `yaml:",flow"`
		Expires   time.Time `yaml:",omitempty"`
	}{caller.Name, fmt.Sprintf("%x", sha256.Sum256([]byte(token))), caller.Scopes, caller.Manifests, expires.UTC().Truncate(time.Second)}))
	if err != nil {
		return nil, err
	}
	list := tokenList(doc.Content[0])
	list.Kind, list.Tag, list.Style, list.Value, list.Content = yaml.SequenceNode, "", 0, "", append(list.Content, &entry)
	if data, err = yaml.Marshal(&doc); err != nil {
		return nil, err
	}
	_, err = parseTokens(path, data)
	return data, err
}

func tokenList(top *yaml.Node) *yaml.Node {
	for i := 0; i < len(top.Content); i += 2 {
		if top.Content[i].Value == "tokens" {
			return top.Content[i+1]
		}
	}
	top.Content = append(top.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "tokens"}, &yaml.Node{})
	return top.Content[len(top.Content)-1]
}
