package server

import (
	"cmp"
	"net/http"

	"acsd/internal/access"
	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// reader turns a request envelope into a request.
type reader func(checkpoint string, envelope value.Value) (engine.Request, error)

func (read reader) body(checkpoint string, body []byte) (engine.Request, error) {
	request := engine.Request{Checkpoint: checkpoint}
	document, err := engine.ParseBody(body)
	if err == nil {
		request, err = read(checkpoint, document)
	}
	if err != nil {
		return request, malformed(err)
	}
	return request, nil
}

// checkpoint answers one ACS request with one ACS result.
func checkpoint(read reader) answer {
	return func(x *exchange, body []byte) ([]byte, error) {
		request, err := read.body(x.checkpoint, body)
		if err != nil {
			return nil, err
		}
		d := x.settle(&request, x.evaluate(&request, access.Decide))
		return x.appendResult(nil, &d.Result), nil
	}
}

func (x *exchange) appendResult(dst []byte, result *checkpoints.Result) []byte {
	withInput := false
	if x.r.URL.RawQuery != "" {
		wanted := x.r.URL.Query().Get("policy_input")
		withInput = wanted == "true" || wanted == "transform" && result.Verdict.Decision == verdict.Transform
	}
	return result.AppendJSON(dst, withInput)
}

// translated answers in another product's wire format, whose package does the translating.
func translated(translate func(value.Value, engine.Ask) ([]byte, error)) answer {
	return func(x *exchange, body []byte) ([]byte, error) {
		document, err := engine.ParseBody(body)
		if err != nil {
			return nil, malformed(err)
		}
		response, err := translate(document, func(request engine.Request) engine.Decision {
			return x.settle(&request, x.evaluate(&request, access.Decide))
		})
		if err != nil {
			return nil, malformed(err)
		}
		return response, nil
	}
}

// manifestName returns the manifest that is named outside the body, which serves requests that name none.
func manifestName(r *http.Request) string {
	if r.URL.RawQuery == "" {
		return r.Header.Get("Acs-Manifest")
	}
	return cmp.Or(r.URL.Query().Get("manifest"), r.Header.Get("Acs-Manifest"))
}
