package trace

import (
	"context"
	"errors"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	opaprint "github.com/open-policy-agent/opa/v1/topdown/print"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/terminal"
	"acsd/internal/value"
)

const (
	// These bound the memory of the interpreter, whose values are large and are charged to no meter.
	maxSteps       = 2_000_000
	maxInputValues = 250_000

	maxPrints    = 100
	longestPrint = 1000
)

// ErrTooLarge is an evaluation that is more than is worth following.
var ErrTooLarge = errors.New("the snapshot or the evaluation is too large to follow rule by rule")

// Recording is what became of each rule. Its size depends on the program, and not on the input.
type Recording struct {
	// TryAll tries the rules that OPA's index would skip. A builtin that fails then only stops its rule.
	TryAll bool
	// Prefer picks which result to keep of a rule that has several. Otherwise it is the first.
	Prefer func(*ast.Term) bool
	// Watch is a call to a builtin. The run ends when it fails, as the executor's does, and Watched says on what.
	// OPA would carry on, and report the failure at the end.
	Watch   *ast.Location
	Watched *Stop

	Fired      []*Outcome // in the order that each first succeeded
	Prints     []Print
	LostPrints int

	program  *Program
	outcomes map[*Rule]*Outcome
	entered  map[*ast.Rule]entry
	owners   map[*ast.Expr]*Outcome
	values   map[string]known // of the rules that have one value, by path

	onEvent func(topdown.Event)
	meter   builtins.Meter
	steps   int
	cancel  context.CancelCauseFunc
}

// Outcome is what became of one rule.
type Outcome struct {
	*Rule
	Times int       // that it succeeded
	Value *ast.Term // what it gave, or added to its set
	Stop  *Stop     // the furthest that a failed attempt got
}

// Print is the output of one call to print.
type Print struct {
	Place
	Text string
}

// entry is a rule as the compiler rewrote it.
type entry struct {
	outcome *Outcome
	path    string // if it has one value
}

// known is the value of a rule, which holds only for the input that it came from.
type known struct{ input, value *ast.Term }

// Record returns an empty Recording.
func (p *Program) Record() *Recording {
	return &Recording{
		program: p, outcomes: map[*Rule]*Outcome{},
		entered: map[*ast.Rule]entry{}, owners: map[*ast.Expr]*Outcome{}, values: map[string]known{},
	}
}

// Outcome returns what became of a rule, or nil if it was never tried.
func (r *Recording) Outcome(rule *Rule) *Outcome { return r.outcomes[rule] }

func (r *Recording) start(ctx context.Context, input value.Value) (context.Context, func()) {
	ctx, r.cancel = context.WithCancelCause(ctx)
	r.meter = builtins.NewMeter(ctx, input, r.program.options.MemoryBudget)
	return builtins.Interpret(ctx, &r.meter, builtins.Options{Lenient: r.program.options.Lenient}), func() { r.cancel(nil) }
}

// Enabled is part of [topdown.QueryTracer].
func (*Recording) Enabled() bool { return true }

// Config is part of [topdown.QueryTracer].
func (*Recording) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

// TraceEvent is part of [topdown.QueryTracer].
func (r *Recording) TraceEvent(event topdown.Event) {
	if r.Watched != nil {
		return
	}
	if r.steps++; r.steps > maxSteps {
		r.cancel(ErrTooLarge)
	}
	if r.onEvent != nil {
		r.onEvent(event)
	}
	rule, isRule := event.Node.(*ast.Rule)
	expr, isExpr := event.Node.(*ast.Expr)
	switch {
	case isRule && event.Op == topdown.EnterOp:
		r.enter(rule)
	case isRule && event.Op == topdown.ExitOp:
		r.succeed(rule, &event)
	case isExpr && event.Op == topdown.EvalOp:
		r.attempt(expr, &event)
	case isExpr && event.Op == topdown.FailOp:
		r.fail(expr, &event)
	}
}

func (r *Recording) enter(compiled *ast.Rule) {
	if _, seen := r.entered[compiled]; seen {
		return
	}
	rule := r.program.byPlace[placeOf(compiled.Location)]
	if rule == nil {
		return
	}
	e := entry{outcome: &Outcome{Rule: rule}}
	if head := compiled.Head; !rule.Function && head.RuleKind() == ast.SingleValue && head.Ref().IsGround() {
		e.path = compiled.Ref().String()
	}
	r.entered[compiled], r.outcomes[rule] = e, e.outcome
	for _, expr := range compiled.Body {
		r.owners[expr] = e.outcome
	}
}

func (r *Recording) succeed(compiled *ast.Rule, event *topdown.Event) {
	e, ok := r.entered[compiled]
	if !ok {
		return
	}
	o := e.outcome
	if o.Times++; o.Times == 1 {
		r.Fired = append(r.Fired, o)
	}
	keep := o.Times == 1 || r.Prefer != nil && !o.Function && !r.Prefer(o.Value)
	if !keep && e.path == "" {
		return
	}
	result := compiled.Head.Value
	if result == nil {
		result = compiled.Head.Key
	}
	result = event.Plug(result)
	if o.Times == 1 || keep && r.Prefer(result) {
		o.Value = result
	}
	if e.path != "" {
		r.values[e.path] = known{event.Input(), result}
	}
}

func (r *Recording) attempt(expr *ast.Expr, event *topdown.Event) {
	if len(expr.With) > 0 {
		clear(r.values)
	}
	if r.Watch != nil && placeOf(expr.Location) == placeOf(r.Watch) && r.refused(expr, event) {
		r.Watched = r.stop(r.owners[expr], expr, event)
		r.cancel(nil)
	}
}

// refused reports whether expr calls a builtin that fails on its operands.
func (r *Recording) refused(expr *ast.Expr, event *topdown.Event) bool {
	builtin := ast.BuiltinMap[expr.Operator().String()]
	if builtin == nil || expr.IsEquality() {
		return false
	}
	args := make([]value.Value, builtin.Decl.Arity())
	call, err := builtins.Bind(builtin.Name, slices.Clone(args), builtins.Options{Lenient: r.program.options.Lenient})
	for i := range args {
		term := event.Plug(expr.Operand(i))
		if !ast.IsConstant(term.Value) {
			return false
		}
		args[i] = builtins.FromAST(term.Value)
	}
	if err == nil {
		_, err = call(&r.meter, args)
	}
	return err != nil
}

func (r *Recording) fail(expr *ast.Expr, event *topdown.Event) {
	o := r.owners[expr]
	if o == nil || expr.Location == nil || o.Stop != nil && o.Stop.index >= expr.Index {
		return
	}
	o.Stop = r.stop(o, expr, event)
}

// Print is an [opaprint.Hook].
func (r *Recording) Print(at opaprint.Context, text string) error {
	if len(r.Prints) < maxPrints {
		r.Prints = append(r.Prints, Print{placeOf(at.Location), terminal.Shorten(text, longestPrint)})
	} else {
		r.LostPrints++
	}
	return nil
}
