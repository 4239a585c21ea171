package source

import (
	"bytes"
	"errors"
	"strings"
)

// Remote reports whether n was written in a document that came from a URL, which is then its [Node.File].
func (n Node) Remote() bool { return strings.HasPrefix(n.File(), "https://") }

// Download returns the content of a URL, which counts towards the Tree's limits
// and digest like a file. It calls get only the first time, and never once sealed.
func (t *Tree) Download(url string, get func() ([]byte, error)) ([]byte, error) {
	if t.origin == nil {
		return nil, errors.New("nothing is downloaded once the policies have loaded")
	}
	if data, ok := t.files[url]; ok {
		return data, nil
	}
	data, err := get()
	if err != nil {
		return nil, err
	}
	if data, err = t.add(url, bytes.NewReader(data)); err != nil {
		return nil, errors.New("the download takes the root over its limits") // err would quote the URL's query
	}
	return data, nil
}
