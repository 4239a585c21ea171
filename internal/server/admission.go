package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"acsd/internal/engine"
	"acsd/internal/telemetry"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// DefaultInflightBytes is the memory for requests in flight where no container limit asks for less.
const DefaultInflightBytes = 512 << 20

const (
	// envelopeRoom is what a body may have beside its snapshot: an inline manifest, and annotations.
	envelopeRoom = 2 * engine.MaxInlineBytes
	// smallRequest is the most that a request may hold and still use the last quarter of the budget.
	smallRequest = 1 << 20
	// bytesPerMark is the memory that parsing takes for each comma, colon or bracket.
	bytesPerMark = 64
)

// budget bounds the memory of the requests in flight.
type budget struct {
	used  atomic.Int64
	limit int64
}

// reservation is one request's part of a budget.
type reservation struct {
	*budget
	held int64
}

var errNoRoom = refusal{http.StatusServiceUnavailable, verdict.ResourceLimitExceeded.Errorf("the server has no memory to spare; retry shortly")}

// grow keeps a quarter of the budget from large requests, so that they cannot starve ordinary ones.
func (r *reservation) grow(n int) error {
	limit := r.limit
	if r.held+int64(n) > smallRequest {
		limit -= limit / 4
	}
	if r.held+int64(n) > limit {
		return malformed(verdict.ResourceLimitExceeded.Errorf("the memory that this request needs is %w that --max-inflight-bytes sets", value.ErrLimit))
	}
	if r.used.Add(int64(n)) > limit {
		r.used.Add(-int64(n))
		return errNoRoom
	}
	r.held += int64(n)
	return nil
}

func (r *reservation) release() {
	r.used.Add(-r.held)
	r.held = 0
}

// nextSize grows a buffer only as bytes arrive, so that a slow client holds
// little. While the server is quiet it takes long strides, to save copies.
func (b *budget) nextSize(filled int) int {
	if b.used.Load() < b.limit/4 {
		return max(8*filled, 256<<10)
	}
	return max(2*filled, 4<<10)
}

// readBody reads the request, and reserves the memory that parsing it will take.
func (x *exchange) readBody() ([]byte, error) {
	limit := x.MaxSnapshotBytes + envelopeRoom
	if x.r.ContentLength > int64(limit) {
		return nil, x.tooLarge()
	}
	body, err := x.read(limit)
	if err == nil {
		err = x.reserve(len(body) + marks(body)*bytesPerMark)
	}
	return body, err
}

func (x *exchange) reserve(n int) error {
	err := x.reserved.grow(n)
	if err != nil && errors.Is(err, errNoRoom) {
		x.Telemetry.Shed(telemetry.ShedBytes)
	}
	return err
}

// marks returns no fewer than the commas, colons and opening brackets that structure body.
// Only when there seem to be many is it worth leaving out those in strings, such as a CSV file's.
func marks(body []byte) int {
	n := bytes.Count(body, []byte(",")) + bytes.Count(body, []byte(":")) + bytes.Count(body, []byte("["))
	if n*bytesPerMark <= 16*smallRequest {
		return n
	}
	for i, quoted := 0, false; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted && (c == ',' || c == ':' || c == '['):
			n--
		}
	}
	return n
}

func (x *exchange) read(limit int) (body []byte, err error) {
	expected := limit + 1
	if x.r.ContentLength >= 0 {
		expected = int(x.r.ContentLength)
	}
	for len(body) < expected {
		if len(body) == cap(body) {
			size := min(x.memory.nextSize(len(body)), expected)
			if x.r.ContentLength < 0 {
				size = min(size, max(4*len(body), 4<<10))
			}
			if err := x.reserve(size - len(body)); err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := x.r.Body.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, malformed(verdict.RequestInvalid.Errorf("the request body was cut short, or came too slowly"))
		}
	}
	if len(body) > limit {
		return nil, x.tooLarge()
	}
	return body, nil
}

func (x *exchange) tooLarge() error {
	cause := fmt.Errorf("%w of %d bytes for a snapshot", value.ErrLimit, x.MaxSnapshotBytes)
	return malformed(verdict.ResourceLimitExceeded.Errorf("the request body is too large: it is %w", cause))
}
