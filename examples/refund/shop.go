package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	acsd "acsd/clients/go"
)

// Caller is who is signed in. It comes from the session, never from the model.
type Caller struct {
	Tenant string `json:"tenant"`
	User   string `json:"user"`
}

// Order is a purchase.
type Order struct {
	ID          string `json:"id"`
	Tenant      string `json:"tenant"`
	Owner       string `json:"owner"`
	Description string `json:"description"`
	MinorUnits  int64  `json:"minor_units"`
	Currency    string `json:"currency"`
	Refundable  bool   `json:"refundable"`
}

// Refund is the arguments of refund_order.
type Refund struct {
	OrderID    string `json:"order_id"`
	MinorUnits int64  `json:"minor_units"`
	Currency   string `json:"currency"`
}

func (r Refund) String() string {
	return fmt.Sprintf("%d %s on %s", r.MinorUnits, r.Currency, r.OrderID)
}

// Shop is the service that holds the orders and moves the money. It trusts no
// verdict that a caller reports, and asks acsd at its own boundary.
type Shop struct {
	Policy     *acsd.Client
	Orders     map[string]Order
	Ledger     Ledger
	Pay        func(ctx context.Context, idempotencyKey string, refund Refund) error
	PayTimeout time.Duration
}

var (
	errPending     = errors.New("the refund is pending: the payment provider has not confirmed it")
	errUnsupported = errors.New("the shop cannot carry out this call")
)

// Call runs a tool call if acsd allows it now. A refund needs a grant.
func (s *Shop) Call(ctx context.Context, caller Caller, call acsd.ToolCall, grant string) (string, error) {
	request, order := s.Request(caller, call)
	var result acsd.Result
	if grant == "" {
		result = s.Policy.Decide(ctx, request)
	} else {
		result = s.Policy.Resume(ctx, request, grant)
	}
	s.Ledger.record(Decided, call.ID, fmt.Sprint(result.Verdict.Decision, " ", result.Verdict.Reason))
	switch {
	case !result.Permits():
		return "", &acsd.Blocked{Checkpoint: acsd.PreToolCall, Result: result}
	case call.Name == "read_order":
		return order.Description, nil
	case call.Name == "refund_order":
		return s.refund(ctx, call, order, result.Verdict.Evidence.Artefact)
	}
	return "", errUnsupported
}

// Request describes a call to acsd, with the order as it stands. It holds no timestamp,
// so the same call on the same order has the same identity, and a grant for it still fits.
func (s *Shop) Request(caller Caller, call acsd.ToolCall) (acsd.Request, Order) {
	snapshot := map[string]any{"caller": caller, "tool_call": call}
	var args struct {
		OrderID string `json:"order_id"`
	}
	_ = json.Unmarshal(call.Args, &args) // malformed arguments name no order, and acsd says what is wrong with them
	order, found := s.Orders[args.OrderID]
	if found {
		snapshot["order"] = order
	}
	return acsd.Request{Checkpoint: acsd.PreToolCall, Snapshot: snapshot}, order
}

func (s *Shop) refund(ctx context.Context, call acsd.ToolCall, order Order, grantID string) (string, error) {
	var refund Refund
	if err := json.Unmarshal(call.Args, &refund); err != nil || grantID == "" {
		return "", errUnsupported
	}
	if err := s.Ledger.attempt(call.ID, grantID, refund, order.MinorUnits); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, s.PayTimeout)
	defer cancel()
	if s.Pay(ctx, grantID, refund) != nil {
		// The provider may have paid all the same, so this is neither a failure nor a reason to try again.
		return "", errPending
	}
	s.Ledger.Settle(grantID)
	return "refunded " + refund.String(), nil
}
