package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"acsd/internal/access"
	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const (
	maxBatch = 256
	// batchAtOnce keeps one batch from filling the queue that every caller shares.
	batchAtOnce = 32
	// copiesOfResult is the memory that an item holds until the whole batch is sent: as values, and in a growing response.
	copiesOfResult = 4
)

// batch answers parallel tool calls from one revision. A failure stays within its item.
func batch(x *exchange, body []byte) ([]byte, error) {
	manifest, items, err := splitBatch(body)
	if err != nil {
		return nil, malformed(err)
	}
	requests, decisions := make([]engine.Request, len(items)), make([]engine.Decision, len(items))
	var group errgroup.Group
	var reserving sync.Mutex
	group.SetLimit(batchAtOnce)
	for i, item := range items {
		request := &requests[i]
		*request, err = reader(engine.NewRequest).body("", item)
		if request.Received = x.received; err != nil {
			decisions[i] = x.refused(err)
			continue
		}
		if !request.Manifest.Present() {
			request.Manifest = manifest
		}
		group.Go(func() error {
			request.Received = time.Now() // each item has the whole timeout, so a slow one cannot fail the rest
			decisions[i] = x.evaluate(request, access.Decide)
			size := len(x.appendResult(nil, &decisions[i].Result))
			reserving.Lock()
			defer reserving.Unlock()
			if err := x.reserve(copiesOfResult * size); err != nil {
				decisions[i].Result = checkpoints.Fail(err, verdict.ResourceLimitExceeded)
			}
			return nil
		})
	}
	_ = group.Wait() // nothing returns an error
	response := []byte(`{"results":[`)
	for i := range items {
		if i > 0 {
			response = append(response, ',')
		}
		d := x.settle(&requests[i], decisions[i])
		response = x.appendResult(response, &d.Result)
	}
	x.status = http.StatusOK
	return append(response, "]}"...), nil
}

var errNotBatch = verdict.RequestInvalid.Errorf(`a batch is a JSON object with "requests", an array, and perhaps "manifest"`)

// splitBatch finds the items without judging them, so that a duplicate key or bad UTF-8 in one denies only that one.
func splitBatch(body []byte) (manifest value.Value, items [][]byte, err error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	expect := func(kind jsontext.Kind) bool {
		token, err := d.ReadToken()
		return err == nil && token.Kind() == kind
	}
	next := func() []byte { // a piece of body itself, which outlives the decoder's buffer
		raw, _ := d.ReadValue()
		return body[int(d.InputOffset())-len(raw) : d.InputOffset()]
	}
	ok := expect('{')
	for ok && d.PeekKind() == '"' {
		switch name := string(next()); {
		case name == `"manifest"` && !manifest.Defined():
			manifest, err = value.Parse(next())
			ok = err == nil && (manifest.Str() != "" || manifest.Kind() == value.ObjectKind || !manifest.Present())
		case name == `"requests"` && items == nil && expect('['):
			for items = [][]byte{}; ok && d.PeekKind() != ']'; ok = len(items[len(items)-1]) > 0 {
				if len(items) == maxBatch {
					return manifest, nil, verdict.ResourceLimitExceeded.Errorf("the batch is %w of %d requests", value.ErrLimit, maxBatch)
				}
				items = append(items, next())
			}
			ok = ok && expect(']')
		default:
			ok = false
		}
	}
	if !ok || !expect('}') || items == nil {
		return manifest, nil, errNotBatch
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return manifest, nil, errNotBatch
	}
	return manifest, items, nil
}
