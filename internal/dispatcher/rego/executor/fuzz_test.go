package executor_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/dispatcher/rego/executor"
	"acsd/internal/value"
)

const budget = 128 << 20

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	return ast.CapabilitiesForThisVersion(ast.CapabilitiesExperimentalKeywords(true))
})

// FuzzExecutor compares the executor with OPA's interpreter on the policy and inputs that a seed generates.
func FuzzExecutor(f *testing.F) {
	f.Add([]byte("any bytes, since a number would be mutated only to its neighbours"))
	f.Fuzz(func(t *testing.T, seed []byte) { differ(t, seed, tally{}) })
}

func TestAgreesWithInterpreter(t *testing.T) {
	seen := tally{}
	for seed := range 150 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { differ(t, fmt.Append(nil, seed), seen) })
	}
	t.Log(seen)
	for _, kind := range []string{"value", "undefined", "error"} {
		if seen[kind] < 100 {
			t.Errorf("the generator is too narrow: only %d evaluations gave %s", seen[kind], kind)
		}
	}
}

func TestEqualKeysInALiteralMustAgree(t *testing.T) {
	program, err := executor.Compile(t.Context(), ast.NewCompiler(), ast.MustParseBody(`{input[0]: input[1], input[2]: input[3]}`), value.Object(), executor.Options{MemoryBudget: budget})
	if err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{`["a",1,"b",2]`: `{"a":1,"b":2}`, `["a",1,"a",1]`: `{"a":1}`, `["a",1,"a",2]`: "turn out to be equal"} {
		if got := run(t.Context(), program, parse(t, input)); !strings.Contains(fmt.Sprint(got.result, got.err), want) {
			t.Errorf("%s: %v", input, got)
		}
	}
}

type tally map[string]int

// outcome is what a query came to.
type outcome struct {
	result value.Value
	err    error
}

func (o outcome) kind() string {
	switch {
	case o.err != nil:
		return "error"
	case o.result.Defined():
		return "value"
	default:
		return "undefined"
	}
}

func (o outcome) String() string {
	return fmt.Sprint(o.kind(), " ", builtins.ToAST(o.result), " ", o.err)
}

func (o outcome) same(p outcome) bool { return o.kind() == p.kind() && value.Equal(o.result, p.result) }

// trial is a policy with what to ask of it.
type trial struct {
	policy, data       string
	queries, documents []string
	inputs             []string
	lenient            bool
}

func differ(t *testing.T, seed []byte, seen tally) {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(seed)))
	for valid := false; !valid; { // OPA's type checker refuses many
		g := &generator{Rand: random}
		policy, data := g.policy()
		tr := trial{policy: policy, data: data, queries: g.queries, documents: g.documents, lenient: g.oneIn(2)}
		for range 6 {
			tr.inputs = append(tr.inputs, g.input())
		}
		var difference string
		if difference, valid = tr.run(t, seen); difference != "" {
			tr.shrink(t)
			difference, _ = tr.run(t, seen)
			t.Fatalf("%s\ndata %s, lenient %t\n%s", tr.policy, data, tr.lenient, difference)
		}
	}
}

// shrink drops the lines and expressions without which the difference remains.
func (tr *trial) shrink(t *testing.T) {
	for _, part := range []string{`(?m)^.*\n`, `(?m)^(r|default).*\n`, `; [^;\n]*`, `; [^;\n}]*`, `[^{;\n]*; `, ` with \S+ as \w+`, `(?m)^.*\n`} {
		for _, at := range slices.Backward(regexp.MustCompile(part).FindAllStringIndex(tr.policy, -1)) {
			smaller := *tr
			smaller.policy = tr.policy[:at[0]] + tr.policy[at[1]:]
			if difference, _ := smaller.run(t, tally{}); difference != "" {
				*tr = smaller
			}
		}
	}
}

// run returns the first difference between the executor and the interpreter.
func (tr *trial) run(t *testing.T, seen tally) (difference string, valid bool) {
	compiler, err := check(strings.Split(tr.policy, "package ")[1:], "package ")
	if err != nil {
		return "", false
	}
	ctx := t.Context()
	o := oracle{compiler: compiler, data: parse(t, tr.data), lenient: tr.lenient, prepared: map[string]rego.PreparedEvalQuery{}}
	for _, query := range tr.queries {
		if _, err := o.prepare(ctx, query); err != nil {
			continue // a type error
		}
		program, err := executor.Compile(ctx, compiler, ast.MustParseBody(query), o.data, executor.Options{MemoryBudget: budget, Lenient: tr.lenient})
		if err != nil && unplannable.MatchString(err.Error()) {
			seen["refused at load"]++
			continue
		} else if err != nil {
			return fmt.Sprintf("%s: %v", query, err), true
		}
		for _, text := range tr.inputs {
			input := parse(t, text)
			got, want := run(ctx, program, input), o.eval(ctx, query, input)
			switch {
			case errors.Is(want.err, errInterpreterPanicked):
				seen[want.err.Error()]++
			case got.same(want):
				seen[got.kind()]++
			case got.same(o.eval(ctx, query, input, exhaustively...)):
				seen["as the interpreter without its index and early exit"]++
			case strings.HasSuffix(fmt.Sprint(got.err), "two keys of an object literal turn out to be equal"):
				seen["an object literal of which the interpreter keeps either value"]++
			case got.err != nil && o.anyFails(ctx, tr.documents, input):
				seen["an error of a rule that the interpreter evaluates only in part"]++
			case got.err != nil && o.anyFails(ctx, o.calls(ctx, query, input), input):
				seen["an error of a call whose first value is all that the interpreter takes"]++
			case want.err != nil && got.same(tr.guardsFirst(t).eval(ctx, query, input)):
				seen["no error, from a body that a test of the input rules out"]++
			case pastTheAnswer(compiler, want.err) && got.same(o.leniently().eval(ctx, query, input)),
				want.err != nil && got.same(o.beforeFailing(ctx, query, input)):
				seen["no error, from a rule that already had its one possible value"]++
			default:
				return fmt.Sprintf("%s of %v\ngot  %v\nwant %v", query, input, got, want), true
			}
		}
	}
	return "", true
}

// guardsFirst returns the interpreter, on the policy with each body's plain tests of the input moved
// to its start. It has no index of comprehensions, which runs a body without the tests of outer variables.
func (tr *trial) guardsFirst(t *testing.T) *oracle {
	compiler, _ := check(strings.Split(tr.policy, "package ")[1:], "package ", ast.StageBuildComprehensionIndices)
	for _, module := range compiler.Modules {
		ast.WalkRules(module, func(rule *ast.Rule) bool {
			var guards, rest ast.Body
			bound := ast.NewVarSet(ast.InputRootDocument.Value.(ast.Var))
			bound.Update(rule.Head.Args.Vars())
			for _, e := range rule.Body {
				if isGuard(e, bound) {
					guards = append(guards, e)
					bound.Update(e.Vars(ast.VarVisitorParams{SkipRefCallHead: true}))
				} else {
					guards, rest = append(guards, needs(e)...), append(rest, e)
				}
			}
			rule.Body = append(guards, rest...)
			return false
		})
	}
	return &oracle{compiler: compiler, data: parse(t, tr.data), lenient: tr.lenient, prepared: map[string]rego.PreparedEvalQuery{}}
}

// needs returns a test that each member of the input is defined, of those that an equality compares.
func needs(e *ast.Expr) (tests ast.Body) {
	for _, operand := range e.Operands() {
		if ref, _ := operand.Value.(ast.Ref); e.IsEquality() && !e.Negated && e.With == nil && ref.HasPrefix(ast.InputRootRef) && ref.IsGround() {
			tests = append(tests, ast.Equality.Expr(operand, operand))
		}
	}
	return tests
}

func isGuard(e *ast.Expr, bound ast.VarSet) bool {
	plain := func(t *ast.Term) bool { return t.Vars().DiffCount(bound) == 0 && !ast.ContainsClosures(t) }
	switch term, bare := e.Terms.(*ast.Term); {
	case e.Negated:
		return false
	case e.IsEquality():
		_, assigns := e.Operand(0).Value.(ast.Var)
		return plain(e.Operand(1)) && (assigns || plain(e.Operand(0)))
	case e.IsCall():
		return e.Operator().String() == ast.Member.Name && len(e.Operands()) == 2 && plain(e.Operand(0)) && plain(e.Operand(1))
	default:
		return bare && plain(term)
	}
}

// pastTheAnswer reports whether a builtin failed in a definition with a constant value, of a
// rule with other values. The executor can rule out more of those, and so exit early more often.
func pastTheAnswer(compiler *ast.Compiler, err error) bool {
	failure, ok := errors.AsType[*topdown.Error](err)
	if !ok || failure.Code != topdown.BuiltinErr {
		return false
	}
	for _, rule := range compiler.Modules[failure.Location.File].Rules {
		if rule.Location.Row == failure.Location.Row && rule.Head.DocKind() == ast.CompleteDoc && rule.Head.Value.IsGround() {
			return rule.Else != nil || slices.ContainsFunc(compiler.GetRulesExact(rule.Ref()), func(other *ast.Rule) bool {
				return !other.Default && (other.Else != nil || !other.Head.Value.Equal(rule.Head.Value))
			})
		}
	}
	return false
}

// check compiles modules as far as OPA does.
func check(texts []string, prefix string, skipped ...ast.StageID) (*ast.Compiler, error) {
	modules := map[string]*ast.Module{}
	for i, text := range texts {
		name := fmt.Sprintf("test-%d.rego", i)
		module, err := ast.ParseModuleWithOpts(name, prefix+text, ast.ParserOptions{Capabilities: capabilities()})
		if err != nil {
			return nil, err
		}
		modules[name] = module
	}
	compiler := ast.NewCompiler().WithSkipStages(skipped...)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// unplannable matches the errors for forms that OPA's planner cannot express.
var unplannable = regexp.MustCompile(`unknown operator|bound only to another variable|illegal ref: unsafe head|not implemented: unify|planner cannot express`)

var exhaustively = []rego.EvalOption{rego.EvalRuleIndexing(false), rego.EvalEarlyExit(false)}

func run(ctx context.Context, program *executor.Program, input value.Value) outcome {
	results, err := program.Run(ctx, input)
	if len(results) == 0 {
		return outcome{err: err}
	}
	return outcome{result: results[0].Get(executor.FirstValue)}
}

func parse(t testing.TB, text string) value.Value {
	t.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return v
}
