package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"acsd/internal/source"
	"acsd/internal/value"
)

// MaxTextBytes is the size of the largest manifest or prompt that is downloaded.
const MaxTextBytes = 4 << 20

const (
	downloadTimeout = 30 * time.Second
	maxRedirects    = 5
)

// Reference names a document on the network.
type Reference struct {
	URL *url.URL
	Pin []byte // the SHA-256 of its content, or nil
}

// NewReference checks a URL, which is relative to base if that is not nil.
func NewReference(address string, base *url.URL) (Reference, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return Reference{}, errors.New("is not a valid URL") // err would quote it
	}
	if base != nil {
		u = base.ResolveReference(u)
	}
	return Reference{URL: u}, Guard(u)
}

// ParsePin reads a SHA-256 digest in hexadecimal.
func ParsePin(text string) ([]byte, error) {
	pin, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(pin) != sha256.Size {
		return nil, errors.New("must be a SHA-256 digest, as a string of 64 hexadecimal digits")
	}
	return pin, nil
}

func parseIntegrity(text string) ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(strings.TrimSpace(text), "sha256-")
	pin, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(encoded, "=")))
	if !prefixed || err != nil || len(pin) != sha256.Size {
		return nil, errors.New("must be sha256- followed by a SHA-256 digest in base64")
	}
	return pin, nil
}

// ReadReference reads an object that has a url and, optionally, a sha256 or an integrity.
func ReadReference(node source.Node, base *url.URL) (Reference, error) {
	address, digest, integrity := node.Member("url"), node.Member("sha256"), node.Member("integrity")
	var problems source.Problems
	if problems.Add(node.Required(value.ObjectKind)) || problems.Add(address.Required(value.StringKind)) {
		return Reference{}, problems.Err()
	}
	problems.Add(node.Closed("url", "sha256", "integrity"))
	reference, err := NewReference(address.Str(), base)
	problems.Add(address.Locate(err))
	switch {
	case digest.Present() && integrity.Present():
		problems.Add(node.Errorf("has both sha256 and integrity; keep one"))
	case digest.Present():
		reference.Pin, err = ParsePin(digest.Str())
		problems.Add(digest.Locate(err))
	case integrity.Present():
		reference.Pin, err = parseIntegrity(integrity.Str())
		problems.Add(integrity.Locate(err))
	}
	return reference, problems.Err()
}

// ReadPinned is [ReadReference] for the members that must have a pin.
func ReadPinned(node source.Node) (Reference, error) {
	reference, err := ReadReference(node, nil)
	if err == nil && reference.Pin == nil {
		err = node.Errorf("needs a pin; add sha256 or integrity")
	}
	return reference, err
}

// Verify checks content against the pin, if there is one.
func (r Reference) Verify(content []byte) error {
	if sum := sha256.Sum256(content); r.Pin != nil && !bytes.Equal(sum[:], r.Pin) {
		return fmt.Errorf("%s does not match its pin; its SHA-256 is %x", Display(r.URL), sum)
	}
	return nil
}

// Get downloads a document of at most maxBytes, with [Guard] applied to every hop, and verifies it.
func (c Client) Get(ctx context.Context, reference Reference, maxBytes int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	content, err := c.follow(ctx, reference.URL, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", Display(reference.URL), err)
	}
	if err := reference.Verify(content); err != nil {
		return nil, err
	}
	return content, nil
}

// Load is [Client.Get] for a part of the policy root that is being loaded into files.
func (c Client) Load(ctx context.Context, files *source.Tree, reference Reference, maxBytes int) ([]byte, error) {
	content, err := files.Download(reference.URL.String(), func() ([]byte, error) { return c.Get(ctx, reference, maxBytes) })
	if err != nil {
		return nil, err
	}
	return content, reference.Verify(content) // an earlier reference to the same URL may have had another pin
}

func (c Client) follow(ctx context.Context, u *url.URL, maxBytes int) ([]byte, error) {
	for range maxRedirects + 1 {
		if err := Guard(u); err != nil {
			return nil, fmt.Errorf("it leads to a location that %w", err)
		}
		request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}
		response, err := c.Do(request.WithContext(ctx), maxBytes)
		if err != nil {
			return nil, err
		}
		location := response.Header.Get("Location")
		if !slices.Contains([]int{301, 302, 303, 307, 308}, response.Status) || location == "" {
			return response.Body, response.Err()
		}
		if u, err = u.Parse(location); err != nil {
			return nil, errors.New("it redirects to an invalid URL")
		}
	}
	return nil, fmt.Errorf("it redirects more than %d times", maxRedirects)
}
