package replay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acsd/internal/source"
)

const bufferBytes = 64 << 10

// documents cuts a stream into JSON values, however they are laid out.
type documents struct {
	name    string
	limit   int64
	allowed *io.LimitedReader // what the value being read may still take
	decoder *jsontext.Decoder
	line    int // of the first byte not yet consumed
}

func newDocuments(name string, r io.Reader, limit int64) *documents {
	text := transform.NewReader(bufio.NewReaderSize(r, bufferBytes), unicode.BOMOverride(transform.Nop))
	allowed := &io.LimitedReader{R: text}
	// Duplicate keys and bad UTF-8 pass here, to get the verdict that the server gives them.
	decoder := jsontext.NewDecoder(allowed, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &documents{name: name, limit: limit, allowed: allowed, decoder: decoder, line: 1}
}

// next returns a value and the line that it starts on, or io.EOF.
func (d *documents) next() (document []byte, line int, err error) {
	d.allowed.N = d.limit
	d.decoder.PeekKind() // reads past the white space, which is then still in the buffer
	unread := d.decoder.UnreadBuffer()
	line = d.line + countLines(unread[:len(unread)-len(bytes.TrimLeft(unread, " \t\r\n"))])
	document, err = d.decoder.ReadValue()
	if err != nil {
		return nil, line, d.explain(err, line)
	}
	d.line = line + countLines(document)
	return bytes.Clone(document), line, nil // an evaluation past its deadline may still be reading the last one
}

func (d *documents) explain(err error, line int) error {
	problem := source.Problem{File: d.name, Line: line, Message: err.Error()}
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case d.allowed.N == 0:
		problem.Message = fmt.Sprintf("this JSON value is over the limit of %d bytes; see --max-snapshot-bytes", d.limit)
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem.Message = "the input ends inside the JSON value that starts here"
	case errors.Is(err, io.EOF):
		return io.EOF
	case malformed:
		unread := d.decoder.UnreadBuffer()
		at := d.line + countLines(unread[:min(max(syntax.ByteOffset-d.decoder.InputOffset(), 0), int64(len(unread)))])
		problem.Message = fmt.Sprintf("invalid JSON: %v", syntax.Err)
		if at != line {
			problem.Message += fmt.Sprintf(", on line %d", at)
		}
	}
	return problem
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
