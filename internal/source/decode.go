package source

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acsd/internal/value"
)

// Text returns a file's content as UTF-8 without a byte order mark.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // decoding replaces and never fails
	return text
}

// Decode reads one document: JSON if name ends in .json, and otherwise YAML.
// Problems call the file display, and paths in it are relative to name.
func Decode(name, display string, data []byte) (Node, error) {
	doc := &document{name: name, display: display, lines: map[string]int{}}
	decode := doc.yaml
	if path.Ext(name) == ".json" {
		decode = doc.json
	}
	v, err := decode(Text(data))
	return Node{Value: v, doc: doc, line: 1}, err
}

// locatedDepth bounds how deep lines are recorded, which keeps large data files
// cheap. Anything deeper is reported at the line of its nearest recorded parent.
const (
	locatedDepth = 6
	mostLocated  = 50_000
)

func (d *document) locate(at string, line, depth int) bool {
	located := depth <= locatedDepth && len(d.lines) < mostLocated
	if located {
		d.lines[at] = line
	}
	return located
}

func (d *document) json(data []byte) (value.Value, error) {
	v, err := value.Parse(data)
	if failure, ok := errors.AsType[*value.ParseError](err); ok {
		offset, message := int64(failure.Offset), failure.Err.Error()
		// The parser of snapshots names no key. In an operator's file that is what they need.
		_, err := jsontext.NewDecoder(bytes.NewBuffer(data)).ReadValue()
		if twice, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
			offset, message = twice.ByteOffset, fmt.Sprintf("duplicate key %q; keep one", twice.JSONPointer.LastToken())
		}
		return v, Problem{File: d.display, Line: 1 + bytes.Count(data[:offset], []byte("\n")), Message: message}
	}
	walk := jsonLines{doc: d, data: data, tokens: jsontext.NewDecoder(bytes.NewBuffer(data)), line: 1}
	walk.value("", 0)
	return v, err
}

// jsonLines records the lines of a document that is known to be valid.
type jsonLines struct {
	doc          *document
	data         []byte
	tokens       *jsontext.Decoder
	offset, line int
}

func (j *jsonLines) value(at string, depth int) {
	token := j.next()
	kind := token.Kind()
	if !j.doc.locate(at, j.line, depth) {
		for open := j.tokens.StackDepth(); (kind == '{' || kind == '[') && j.tokens.StackDepth() >= open; {
			j.next()
		}
		return
	}
	for i := 0; (kind == '{' || kind == '[') && j.tokens.PeekKind() != kind+2; i++ { // } and ] are two past { and [
		if kind == '{' {
			j.value(memberAt(at, j.next().String()), depth+1)
		} else {
			j.value(elementAt(at, i), depth+1)
		}
	}
	if kind == '{' || kind == '[' {
		j.next()
	}
}

func (j *jsonLines) next() jsontext.Token {
	token, err := j.tokens.ReadToken()
	if err != nil {
		panic("source: two JSON parsers disagree")
	}
	end := int(j.tokens.InputOffset())
	j.line += bytes.Count(j.data[j.offset:end], []byte("\n"))
	j.offset = end
	return token
}
