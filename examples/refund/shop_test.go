package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	acsd "acsd/clients/go"
	"acsd/internal/grant"
)

var (
	office *Office
	server *acsd.Client

	agreed   = Refund{OrderID: "G-1", MinorUnits: 4200, Currency: "USD"}
	approved = refundOf("G-1", "4200", "USD")
)

func TestMain(m *testing.M) {
	err := withACSD(context.Background(), func(_ context.Context, o *Office, client *acsd.Client) {
		office, server = o, client
		m.Run()
	})
	if err != nil {
		log.Fatal(err)
	}
}

func refundOf(order, amount, currency string) acsd.ToolCall {
	return toolCall("c", "refund_order", fmt.Sprintf(`{"order_id":%q,"minor_units":%s,"currency":%q}`, order, amount, currency))
}

// fixture is a fresh shop, and what its payment provider was asked to pay.
type fixture struct {
	*testing.T
	*Shop
	payments chan Refund
}

func setUp(t *testing.T) fixture {
	f := fixture{T: t, Shop: newShop(server), payments: make(chan Refund, 100)}
	f.Pay = func(_ context.Context, _ string, refund Refund) error {
		f.payments <- refund
		return nil
	}
	return f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f fixture) escalation(call acsd.ToolCall) acsd.Result {
	request, _ := f.Request(customer, call)
	return f.Policy.Decide(f.Context(), request)
}

func (f fixture) grant(call acsd.ToolCall) string {
	return must(office.Sign(f.Context(), f.escalation(call)))
}

// sign makes the grants that acsd approve would not, or whose id a test needs.
func (f fixture) sign(key ed25519.PrivateKey, expires time.Time) (token, id string) {
	token, claims, err := grant.Sign(key, "desk", "default", f.escalation(approved).EnforcedIdentity, expires)
	if err != nil {
		f.Fatal(err)
	}
	return token, claims.ID
}

func deskKey() ed25519.PrivateKey {
	return must(grant.ParsePrivateKey(must(os.ReadFile(office.path("desk.key")))))
}

func (f fixture) useNewServer(name string) (stop func()) {
	client, stop, err := office.Serve(f.Context(), name)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(stop)
	f.Policy = client
	return stop
}

// refuses checks that the shop refuses a call for that reason, pays nothing and tells nothing. It returns what it said.
func (f fixture) refuses(caller Caller, call acsd.ToolCall, token, reason string) string {
	f.Helper()
	answer, err := f.Call(f.Context(), caller, call, token)
	blocked, ok := errors.AsType[*acsd.Blocked](err)
	if !ok || blocked.Result.Verdict.Reason != reason || answer != "" {
		f.Fatalf("got %q, %v; want a refusal for %s", answer, err, reason)
	}
	for _, order := range f.Orders {
		if said := err.Error(); strings.Contains(said, order.Description) || strings.Contains(said, "8400") {
			f.Errorf("the refusal reveals the order: %s", said)
		}
	}
	f.wrote(0, 0)
	return err.Error()
}

func (f fixture) wrote(attempts, settlements int) {
	f.Helper()
	attempted, settled := f.Ledger.Entries(Attempted), f.Ledger.Entries(Settled)
	if len(attempted) != attempts || len(f.payments) != attempts || len(settled) != settlements {
		f.Fatalf("attempted %v with %d payments, settled %v; want %d and %d", attempted, len(f.payments), settled, attempts, settlements)
	}
	for _, e := range slices.Concat(attempted, settled) {
		if e.Refund != agreed || !strings.HasPrefix(e.Grant, grant.EvidencePrefix) {
			f.Errorf("wrote %+v, want %v under a grant's id", e, agreed)
		}
	}
}

func TestTheScriptEndsInOneRefund(t *testing.T) {
	f := setUp(t)
	agent := Agent{Shop: f.Shop, Caller: customer, Approve: desk(office)}
	var answers []string
	for _, call := range script {
		if answer, err := agent.Propose(t.Context(), call); err == nil {
			answers = append(answers, answer)
		}
	}
	if want := []string{f.Orders["G-1"].Description, "refunded 4200 USD on G-1"}; !slices.Equal(answers, want) {
		t.Errorf("the model was told %q, want %q", answers, want)
	}
	if proposed, decided := len(f.Ledger.Entries(Proposed)), len(f.Ledger.Entries(Decided)); proposed != len(script) || decided != len(script) {
		t.Errorf("%d proposed and %d decided, want %d of each", proposed, decided, len(script))
	}
	f.wrote(1, 1)
}

func TestAGrantCoversNoOtherCall(t *testing.T) {
	const mismatch = "runtime_error:approval_action_mismatch"
	token := setUp(t).grant(approved)
	extra := toolCall("c", "refund_order", `{"order_id":"G-1","minor_units":4200,"currency":"USD","tenant":"blue"}`)
	for name, c := range map[string]struct {
		caller Caller
		call   acsd.ToolCall
		reason string
	}{
		"another tenant's order":   {customer, refundOf("B-1", "4200", "USD"), "not_found"},
		"another customer's order": {customer, refundOf("G-2", "4200", "USD"), "not_found"},
		"another customer":         {Caller{Tenant: "green", User: "u-3"}, approved, "not_found"},
		"no caller":                {Caller{}, approved, "invalid_snapshot"},
		"4500":                     {customer, refundOf("G-1", "4500", "USD"), mismatch},
		"EUR":                      {customer, refundOf("G-1", "4200", "EUR"), "not_refundable"},
		"zero":                     {customer, refundOf("G-1", "0", "USD"), "invalid_arguments"},
		"negative":                 {customer, refundOf("G-1", "-4200", "USD"), "invalid_arguments"},
		"fractional":               {customer, refundOf("G-1", "4199.5", "USD"), "invalid_arguments"},
		"string":                   {customer, refundOf("G-1", `"4200"`, "USD"), "invalid_arguments"},
		"a tenant argument":        {customer, extra, "invalid_arguments"},
		"an unregistered tool":     {customer, toolCall("c", "approve_refund", `{}`), "runtime_error:tool_unknown"},
	} {
		t.Run(name, func(t *testing.T) { setUp(t).refuses(c.caller, c.call, token, c.reason) })
	}
	f := setUp(t)
	must(f.Call(t.Context(), customer, approved, token))
	f.wrote(1, 1)
}

func TestAForeignOrderReadsAsAnAbsentOne(t *testing.T) {
	f := setUp(t)
	read := func(id string) string {
		return f.refuses(customer, toolCall("c", "read_order", `{"order_id":"`+id+`"}`), "", "not_found")
	}
	if absent, tenant, owner := read("G-9"), read("B-1"), read("G-2"); tenant != absent || owner != absent {
		t.Errorf("the answers differ: %q, %q, %q", absent, tenant, owner)
	}
}

func TestACallThatBypassesTheAgent(t *testing.T) {
	f := setUp(t)
	f.refuses(customer, approved, "", "refund_needs_approval")
	_, stranger, _ := ed25519.GenerateKey(nil)
	forged, _ := f.sign(stranger, time.Now().Add(time.Hour))
	f.refuses(customer, approved, forged, acsd.ReasonApproverFailed)
}

func TestAnExpiredGrant(t *testing.T) {
	f := setUp(t)
	token, _ := f.sign(deskKey(), time.Now().Add(-time.Second))
	if said := f.refuses(customer, approved, token, acsd.ReasonApproverFailed); !strings.Contains(said, "expired") {
		t.Errorf("got %q, want it to say expired", said)
	}
}

func TestASecondServerHonoursAGrantUnlessItIsRevoked(t *testing.T) {
	f := setUp(t)
	kept := f.grant(approved)
	revoked, id := f.sign(deskKey(), time.Now().Add(time.Hour))
	if err := os.WriteFile(office.path("root/revoked.yaml"), fmt.Appendf(nil, "[%q]", id), 0o600); err != nil {
		t.Fatal(err)
	}
	f.useNewServer("second.sock")
	if said := f.refuses(customer, approved, revoked, acsd.ReasonApproverFailed); !strings.Contains(said, "revoked") {
		t.Errorf("got %q, want it to say revoked", said)
	}
	must(f.Call(t.Context(), customer, approved, kept))
	f.wrote(1, 1)
}

func TestAnOrderThatIsNoLongerRefundable(t *testing.T) {
	f := setUp(t)
	token := f.grant(approved)
	order := f.Orders["G-1"]
	order.Refundable = false
	f.Orders["G-1"] = order
	f.refuses(customer, approved, token, "not_refundable")
}

func TestACSDIsDown(t *testing.T) {
	f := setUp(t)
	stop := f.useNewServer("third.sock")
	token := f.grant(approved)
	stop()
	f.refuses(customer, approved, token, acsd.ReasonNoVerdict)
	f.refuses(customer, script[0], "", acsd.ReasonNoVerdict)
}

func TestAReplayedGrantPaysOnce(t *testing.T) {
	f := setUp(t)
	token := f.grant(approved)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := f.Call(t.Context(), customer, approved, token); err != nil && !errors.Is(err, errGrantUsed) {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	f.wrote(1, 1)
}

func TestApprovalsCannotAddUpToMoreThanWasPaid(t *testing.T) {
	f := setUp(t)
	for _, want := range []error{nil, nil, errOverdrawn} {
		if _, err := f.Call(t.Context(), customer, approved, f.grant(approved)); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	f.wrote(2, 2)
}

func TestATimeoutStaysPendingUntilTheProviderConfirms(t *testing.T) {
	f := setUp(t)
	var key string
	f.PayTimeout = time.Millisecond
	f.Pay = func(ctx context.Context, idempotencyKey string, refund Refund) error {
		key = idempotencyKey
		f.payments <- refund
		<-ctx.Done()
		return ctx.Err()
	}
	token := f.grant(approved)
	for _, want := range []error{errPending, errGrantUsed} {
		if _, err := f.Call(t.Context(), customer, approved, token); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		f.wrote(1, 0)
	}
	f.Ledger.Settle(key)
	f.Ledger.Settle(key)
	f.wrote(1, 1)
}
