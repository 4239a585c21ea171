// Package executor runs Rego. OPA checks and plans a query; this package turns
// the plan into Go closures, once, at load. docs/executor.md tells how.
package executor

import (
	"context"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// Options are the settings of every evaluation.
type Options struct {
	// MemoryBudget is how many bytes one evaluation may allocate.
	MemoryBudget int
	// Lenient makes a failing builtin undefined, as in OPA.
	Lenient bool
	// Swallowed, if set, is called for each error that Lenient hides.
	Swallowed func()
}

// Program is a compiled query. It is immutable, and holds nothing of OPA's.
type Program struct {
	options            Options
	query              *function
	blank              []value.Value // the registers as an evaluation finds them: constants, and otherwise undefined
	builders, sortings int
	machines           sync.Pool
}

// Compile prepares a query of the checked modules, with data as the base document.
// Its errors are OPA's, about the query, or else [source.Problems].
func Compile(ctx context.Context, modules *ast.Compiler, query ast.Body, data value.Value, options Options) (*Program, error) {
	policy, err := plan(ctx, modules, query)
	if err != nil {
		return nil, err
	}
	c := newCompiler(ctx, policy, data, options)
	main := c.query(policy.Plans.Plans[0])
	if err := c.problems.Err(); err != nil {
		return nil, err
	}
	// A fold that the context cut short was put off to run time, and may have hidden a problem.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &Program{options: options, query: main, blank: slices.Clone(c.blank), builders: len(c.folder.builders), sortings: len(c.folder.sortings)}, nil
}

// Run returns each result of the query, as an object of the variables that it
// binds. The value of the query's first expression is the variable [FirstValue].
func (p *Program) Run(ctx context.Context, input value.Value) ([]value.Value, error) {
	m, _ := p.machines.Get().(*machine)
	if m == nil {
		m = &machine{
			lenient: p.options.Lenient, swallowed: p.options.Swallowed,
			registers: slices.Clone(p.blank), dirty: make([]byte, len(p.blank)/page+1),
			builders: make([]builder, p.builders), sortings: make([]sorting, p.sortings),
		}
	}
	m.meter = builtins.NewMeter(ctx, input, p.options.MemoryBudget)
	m.set(inputRegister, input)
	var results value.Value
	if err := m.try(func() { results = p.query.call(m, nil) }); err != nil {
		return nil, err // the machine stopped halfway, and is not used again
	}
	m.wipe(p.blank)
	p.machines.Put(m)
	return results.Items(), nil
}
