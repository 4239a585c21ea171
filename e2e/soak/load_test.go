//go:build e2e

package soak_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const (
	requests = 1_000_000
	// The server has room for two evaluations, and for 128 to wait for each.
	clients = 2 * (2 + 2*128)

	invalid, limited = "runtime_error:request_invalid", "runtime_error:resource_limit_exceeded"
)

// The policy would allow a runaway that ended, and repeats each request's number so that a crossed answer shows.
const mixedPolicy = `package p
x := input.policy_target.value
default verdict := {"decision": "deny"}
verdict := {"decision": x.want, "message": x.number} if {
	count(numbers.range(0, object.get(x, "hoard", 0))) > 0
	steps := numbers.range(0, object.get(x, "spin", 0))
	every a in steps { every b in steps { every c in steps { a + b + c >= 0 } } }
}
`

var padding = strings.Repeat("a", 3<<20)

// mixed returns a request and its verdict. One in twenty is faulty.
func mixed(number int64, random *rand.Rand) (kind, body string, want verdict) {
	ask := func(decision, more string) string {
		return fmt.Sprintf(`{"snapshot":{"x":{"want":%q,"number":"%d"%s}}}`, decision, number, more)
	}
	switch roll := random.IntN(1000); {
	case roll < 10:
		body = ask("allow", "")
		return "malformed", body[:random.IntN(len(body))], verdict{Decision: "deny", Reason: invalid}
	case roll < 20:
		return "malformed", ask("allow", `,"want":"allow"`), verdict{Decision: "deny", Reason: invalid}
	case roll < 21:
		return "oversized", ask("allow", `,"pad":"`+padding+`"`), verdict{Decision: "deny", Reason: limited}
	case roll < 35:
		return "oversized", ask("allow", `,"pad":"`+padding[:70<<10]+`"`), verdict{Decision: "deny", Reason: limited}
	case roll < 48:
		return "runaway", ask("allow", `,"hoard":1000000000`), verdict{Decision: "deny", Reason: limited}
	case roll < 50:
		return "runaway", ask("allow", `,"spin":5000`), verdict{Decision: "deny", Reason: limited}
	default:
		decision := []string{"allow", "allow", "warn", "deny", "escalate"}[roll%5]
		return decision, ask(decision, ""), verdict{Decision: decision, Message: fmt.Sprint(number)}
	}
}

// ledger is what the clients were told.
type ledger struct {
	sync.Mutex
	decisions map[string]string // by decision id
	outcomes  map[string]int
}

func (l *ledger) check(t *testing.T, kind string, answer rig.Answer, want verdict) {
	got, outcome := verdictOf(answer), kind
	if want.Reason != "" {
		got.Message = ""
	}
	if got != want {
		if outcome = "shed or late"; got.Decision != "deny" || got.Reason != limited {
			t.Errorf("%s: got %d %.300s, want %v", kind, answer.Status, answer.Body, want)
		}
	}
	if answer.Status == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") == "" {
		t.Error("a 503 has no Retry-After")
	}
	l.Lock()
	defer l.Unlock()
	l.decisions[answer.Header.Get("Acs-Decision-Id")] = got.Decision
	l.outcomes[outcome]++
}

func TestAMillionMixedRequestsAndThenSIGTERM(t *testing.T) {
	root := acsdtest.Files{"manifest.yaml": acsdtest.Manifest("input"), "policy/p.rego": mixedPolicy}.Write(t, t.TempDir())
	s := serve(t, root, "--max-evaluations", "2", "--timeout", "100ms", "--max-snapshot-bytes", "65536", "--drain-delay", "1s")
	told := ledger{decisions: map[string]string{}, outcomes: map[string]int{}}
	var sent atomic.Int64
	var running sync.WaitGroup
	for seed := range uint64(clients) {
		running.Go(func() {
			caller, random := s.caller(), rand.New(rand.NewPCG(seed, 0))
			// As a load balancer would, a client goes on until it sees that the server is stopping.
			for !t.Failed() {
				number := sent.Add(1)
				kind, body, want := mixed(number, random)
				told.check(t, kind, caller.Decide("input", body), want)
				if number > requests && caller.Get("/readyz").Status != http.StatusOK {
					return
				}
			}
		})
	}
	for step := int64(1); step <= 100 && !t.Failed(); step++ {
		acsdtest.Eventually(t, "the load went on", func() bool { return sent.Load() > step*requests/100 || t.Failed() })
		s.noteMemory(t)
	}
	must(t, s.Process.Signal(syscall.SIGTERM))
	running.Wait()
	must(t, s.Wait())

	t.Logf("%d requests: %v", sent.Load(), told.outcomes)
	if told.outcomes["shed or late"] == 0 || told.outcomes["allow"] < requests/100 {
		t.Error("the server should have been overloaded, and yet have served")
	}
	if s.wantFlatMemory(t); int64(len(told.decisions)) != sent.Load() {
		t.Errorf("there were only %d decision ids", len(told.decisions))
	}
	told.wantAudited(t, s.audit)
}

func (l *ledger) wantAudited(t *testing.T, path string) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var line struct{ ID, Decision string }
		if must(t, json.Unmarshal(lines.Bytes(), &line)); l.decisions[line.ID] != line.Decision {
			t.Fatalf("no answer matches the audit line %s", lines.Text())
		}
		delete(l.decisions, line.ID)
	}
	if len(l.decisions) > 0 {
		t.Errorf("%d answers have no audit line", len(l.decisions))
	}
}
