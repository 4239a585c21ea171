package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"acsd/internal/access"
	"acsd/internal/engine"
	"acsd/internal/explain"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Explaining compiles the policy again and interprets it, so one runs at a time.
const (
	explanationsWaiting = 8
	explainTimeout      = 20 * time.Second
)

// explained decides a request and says why. Nothing acts on its verdict, so it is not counted or audited.
func (s *Server) explained(x *exchange) {
	body, err := x.readBody()
	if err != nil {
		sendRefusal(x.w, err)
		return
	}
	x.received = time.Now()
	request, err := reader(engine.NewRequest).body(x.checkpoint, body)
	if err != nil {
		sendRefusal(x.w, err)
		return
	}
	d := x.evaluate(&request, access.Operate)
	if statusOf(d.Err) != http.StatusOK {
		sendRefusal(x.w, d.Err)
		return
	}
	var explanation explain.Explanation
	_, err = s.explaining.Run(x.r.Context(), time.Now().Add(explainTimeout), func(ctx context.Context) (value.Value, error) {
		explanation = explain.Decision(ctx, d)
		return value.Value{}, nil
	})
	if err != nil {
		sendRefusal(x.w, refusal{http.StatusServiceUnavailable, verdict.ResourceLimitExceeded.Errorf("no explanation could be made in time; retry shortly")})
		return
	}
	sendObject(x.w, map[string]any{"result": json.RawMessage(d.AppendJSON(nil, true)), "explanation": explanation})
}
