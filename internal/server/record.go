package server

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/telemetry"
)

func newRecord(r *engine.Request, d *engine.Decision) telemetry.Record {
	record := telemetry.Record{
		Time: time.Now(), Manifest: d.Manifest, Revision: d.Revision, Checkpoint: telemetry.Unknown, Mode: r.Mode,
		Decision: d.Verdict.Decision, Reason: strings.Clone(d.ReasonCode), // or the record would keep the request's memory
		InputIdentity: d.InputIdentity, EnforcedIdentity: d.EnforcedIdentity, GrantID: d.Grant.ID, GrantSigner: d.Grant.Approver,
	}
	if i := slices.Index(checkpoints.Names, r.Checkpoint); i >= 0 {
		record.Checkpoint = checkpoints.Names[i]
	}
	record.Duration = record.Time.Sub(r.Received)
	return record
}

// newID need only be unique. The runtime seeds its generator from the system.
func newID() string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64())  //nolint:gosec // not a secret
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()) //nolint:gosec // not a secret
	return hex.EncodeToString(id[:])
}

// traceID returns the trace id of a valid W3C traceparent header, or "".
func traceID(header http.Header) string {
	values := header["Traceparent"]
	if len(values) != 1 {
		return ""
	}
	// Versions after 00 may add fields, and ff is never valid.
	fields := strings.SplitN(values[0], "-", 5)
	if len(fields) < 4 || len(fields) > 4 && fields[0] == "00" || fields[0] == "ff" {
		return ""
	}
	for i, length := range []int{2, 32, 16, 2} {
		if len(fields[i]) != length || strings.Trim(fields[i], "0123456789abcdef") != "" || length > 2 && strings.Trim(fields[i], "0") == "" {
			return ""
		}
	}
	return strings.Clone(fields[1])
}
