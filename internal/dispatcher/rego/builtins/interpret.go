package builtins

import (
	"context"
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/value"
)

// Interpret returns a context under which OPA's interpreter calls acsd's builtins,
// charging m. It serves one evaluation at a time. Under any other context OPA is unchanged.
//
// An [Error] is a builtin error to OPA, which StrictBuiltinErrors makes fatal.
// Any other halts the query. [errors.As] finds either in what OPA returns.
func Interpret(ctx context.Context, m *Meter, options Options) context.Context {
	return context.WithValue(ctx, interpreterKey{}, &interpreter{
		meter: m, options: options, bound: map[string]Func{},
		values: map[ast.Value]value.Value{}, terms: map[address]*ast.Term{},
	})
}

type interpreterKey struct{}

// The interpreter looks in its global registry before a query's own builtins, so
// only here can one be replaced and keep its name in traces, indexes and "with".
// The registry has no lock, which rules out doing this on first use.
func init() {
	for _, b := range ast.DefaultBuiltins {
		own := topdown.GetBuiltin(b.Name)
		if own == nil {
			continue
		}
		stock[b.Name] = own
		b.CanSkipBctx = false
		topdown.RegisterBuiltinFunc(b.Name, func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
			if call.Context != nil {
				if in, ok := call.Context.Value(interpreterKey{}).(*interpreter); ok && !table()[b.Name].diagnostic {
					return located(in.call(b, operands, yield), call.Location)
				}
			}
			return own(call, operands, yield)
		})
	}
}

// located gives one of our errors the form that the interpreter expects.
func located(err error, at *ast.Location) error {
	if _, later := errors.AsType[topdown.Halt](err); later || err == nil {
		return err // from the rest of the query, which runs inside yield
	}
	wrapped := (&topdown.Error{Code: topdown.BuiltinErr, Message: err.Error(), Location: at}).Wrap(err)
	if mild(err) {
		return wrapped
	}
	return topdown.Halt{Err: wrapped}
}

// interpreter remembers the collections that it has converted. Otherwise
// object.get(input, ...) in a loop would be quadratic, and shared structure exponential.
type interpreter struct {
	meter   *Meter
	options Options
	bound   map[string]Func
	values  map[ast.Value]value.Value
	terms   map[address]*ast.Term
}

// maxRemembered is how many conversions may outlive the call that made them.
const maxRemembered = 1 << 18

func (in *interpreter) call(b *ast.Builtin, operands []*ast.Term, yield func(*ast.Term) error) (err error) {
	if len(in.terms) > maxRemembered {
		clear(in.values)
		clear(in.terms)
	}
	args := make([]value.Value, b.Decl.Arity())
	for i := range args {
		args[i] = in.value(operands[i].Value)
	}
	if b.Relation {
		return Walk(in.meter, args[0], true, func(path, v value.Value) error {
			return yield(ast.ArrayTerm(toAST(path, in.term), in.term(v)))
		})
	}
	if in.bound[b.Name] == nil {
		if in.bound[b.Name], err = Bind(b.Name, make([]value.Value, len(args)), in.options); err != nil {
			return haltf("%w", err)
		}
	}
	result, err := in.bound[b.Name](in.meter, args)
	if err != nil || !result.Defined() {
		return err
	}
	return yield(in.term(result))
}

func (in *interpreter) value(from ast.Value) value.Value {
	if ast.IsScalar(from) {
		return FromAST(from)
	}
	v, seen := in.values[from]
	if !seen {
		v = fromAST(from, in.value)
		in.values[from], in.terms[addressOf(v)] = v, ast.NewTerm(from)
	}
	return v
}

func (in *interpreter) term(from value.Value) *ast.Term {
	if from.Kind() < value.ArrayKind {
		return ToAST(from)
	}
	t, seen := in.terms[addressOf(from)]
	if !seen {
		t = toAST(from, in.term)
		in.values[t.Value], in.terms[addressOf(from)] = from, t
	}
	return t
}

// address identifies a collection by its memory.
type address struct {
	items   *value.Value
	members *value.Member
	length  int
	kind    value.Kind
}

func addressOf(v value.Value) address {
	at := address{length: v.Len(), kind: v.Kind()}
	if items := v.Items(); len(items) > 0 {
		at.items = &items[0]
	} else if members := v.Members(); len(members) > 0 {
		at.members = &members[0]
	}
	return at
}
