package builtins

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
	"github.com/open-policy-agent/opa/v1/util"

	"acsd/internal/value"
)

// kinds is a set of [value.Kind].
type kinds uint8

const anyKind = ^kinds(0)

func (k kinds) has(kind value.Kind) bool { return k&(1<<kind) != 0 }

func (k kinds) String() string {
	var names []string
	for kind := value.NullKind; kind <= value.SetKind; kind++ {
		if k.has(kind) {
			names = append(names, kind.String())
		}
	}
	return strings.Join(names, " or ")
}

// operandKinds returns what OPA declares that each operand may be, up to the last that is restricted.
func operandKinds(b *ast.Builtin) []kinds {
	var takes []kinds
	for _, t := range b.Decl.FuncArgs().Args {
		takes = append(takes, kindsOf(t))
	}
	for len(takes) > 0 && takes[len(takes)-1] == anyKind {
		takes = takes[:len(takes)-1]
	}
	return takes
}

func kindsOf(t types.Type) (k kinds) {
	switch t := t.(type) {
	case types.Null:
		return 1 << value.NullKind
	case types.Boolean:
		return 1 << value.BoolKind
	case types.Number:
		return 1 << value.NumberKind
	case types.String:
		return 1 << value.StringKind
	case *types.Array:
		return 1 << value.ArrayKind
	case *types.Object:
		return 1 << value.ObjectKind
	case *types.Set:
		return 1 << value.SetKind
	case types.Any:
		for _, choice := range t {
			k |= kindsOf(choice)
		}
	}
	if k == 0 {
		return anyKind
	}
	return k
}

// integer reads an operand that must be whole. As in OPA, 2.0 is and 2e0 is not.
func integer(v value.Value) (int, bool) {
	if n, ok := v.Int64(); ok {
		return int(n), true
	}
	return integerText(v.Text())
}

func integerText(s string) (int, bool) {
	n, ok := util.Atoi64(s)
	return int(n), ok
}

var errFraction = failf("an operand must be an integer")

// all fails unless every item is of that kind.
func all(items []value.Value, kind value.Kind) error {
	for i := range items {
		if got := items[i].Kind(); got != kind {
			return failf("every element must be %v but one is %v", kind, got)
		}
	}
	return nil
}
