package builtins

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/cache"
	"github.com/open-policy-agent/opa/v1/types"

	"acsd/internal/value"
)

var rounds = flag.Int("rounds", 1500, "random calls of each native builtin")

func TestNativesEqualOPA(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(table())) {
		b := table()[name]
		if b.native == nil && b.prepare == nil || b.clock || strings.HasPrefix(name, "io.jwt") || b.diagnostic || stock[name] == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(name)))))}
			answered := 0
			for range *rounds {
				if compareWithOPA(t, name, g.operands(name), g.IntN(8) == 0) {
					answered++
				}
			}
			if answered < *rounds/20 {
				t.Errorf("only %d of %d calls had an answer to compare", answered, *rounds)
			}
		})
	}
}

// FuzzText gives arbitrary text to the builtins that acsd parses or searches it for.
func FuzzText(f *testing.F) {
	f.Add("{a,b*}[!c-e]?", "ab.x", "$1")
	f.Add(`(a|é)*\b`, "aé a", "${1}x")
	f.Add("+01.e2", "{a+}.", "%[1]*d")
	f.Add(`{"a": ["<", 1]}`, "/a/-", "/a/0")
	f.Fuzz(func(t *testing.T, first, second, third string) {
		a, b, c := str(first), str(second), str(third)
		for name, args := range map[string][]value.Value{
			"glob.match": {a, term(`["."]`), b}, "regex.split": {a, b}, "regex.replace": {b, a, c},
			"regex.template_match": {b, a, str("{"), str("}")}, "to_number": {a}, "json.marshal": {a},
			"indexof_n": {b, a}, "replace": {a, b, c}, "substring": {a, value.Int(int64(len(second))), value.Int(int64(len(third)))},
			"sprintf": {c, value.Array(value.Int(3), a)}, "yaml.unmarshal": {a}, "json.is_valid": {a},
			"json.patch": {term(`{"a": [1, {"b": 2}], "~/": 3}`), value.Array(value.Object(value.Field("op", str("move")), value.Field("path", b), value.Field("from", c)))},
		} {
			compareWithOPA(t, name, args, false)
		}
	})
}

// compareWithOPA reports whether both gave an answer, and fails the test if they differ.
func compareWithOPA(t *testing.T, name string, args []value.Value, constant bool) bool {
	t.Helper()
	known := make([]value.Value, len(args))
	if constant {
		known = args
	}
	var got value.Value
	f, err := Bind(name, known, Options{Lenient: true})
	if err == nil {
		got, err = f(newMeter(t), slices.Clone(args))
	}
	ended := outcome(got, err)
	if ended == halted || ended == limited {
		return false // stricter on purpose, and OPA might never return
	}
	switch want, wantErr := callOPA(t, name, args); {
	case errors.Is(wantErr, errPanicked):
		return false
	case err != nil && name == "net.cidr_contains_matches" && want.Len() == 0:
		return false // OPA's answer to the wrong type
	case (err == nil) != (wantErr == nil) || !same(name, got, want):
		t.Fatalf("%s%v = %s (%v), but in OPA %s", name, toTerms(args, ToAST), ended, err, outcome(want, wantErr))
	}
	return err == nil
}

var errPanicked = errors.New("OPA panicked")

func callOPA(t *testing.T, name string, args []value.Value) (result value.Value, err error) {
	defer func() {
		if recover() != nil {
			err = errPanicked
		}
	}()
	var all []value.Value
	// Without a cache of its own, glob.match uses a global one whose keys are ambiguous.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	call := topdown.BuiltinContext{Context: ctx, Metrics: metrics.NoOp(), InterQueryBuiltinValueCache: cache.NewInterQueryValueCache(ctx, nil)}
	err = stock[name](call, toTerms(args, ToAST), func(t *ast.Term) error {
		if t != nil {
			result = FromAST(t.Value)
			all = append(all, result)
		}
		return nil
	})
	if ast.BuiltinMap[name].Relation {
		result = value.Array(all...)
	}
	return result, err
}

var twoSpellings = regexp.MustCompile(`1\.0|-0\b`)

// same compares spellings too, except where acsd spells numbers as JSON does or a set may keep either of 1 and 1.0.
func same(name string, got, want value.Value) bool {
	switch {
	case !value.Equal(got, want):
		return false
	case got.Kind() == value.NumberKind && !json.Valid([]byte(got.Text())):
		return false
	case name == "to_number" || name == "json.unmarshal" || twoSpellings.MatchString(got.String()+want.String()):
		return true
	}
	return got.String() == want.String()
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) words(most int, words ...string) value.Value {
	var s strings.Builder
	for range g.IntN(most + 1) {
		s.WriteString(pick(g, words...))
	}
	return value.String(s.String())
}

func (g generator) text() value.Value {
	if g.IntN(2) == 0 {
		return value.String(pick(g, "a", "b", "c"))
	}
	return g.words(5, "a", "a", "b", "A", " ", ".", "é", "İ", "世", "<", "\u2028", "\n", "\b", "\x7f", `"`, "\xff", "\ufffd", "-", ",")
}

func (g generator) number() value.Value {
	if g.IntN(4) > 0 {
		return value.Int(int64(g.IntN(9) - 2))
	}
	return value.Number(pick(g, "1.0", "0.5", "-2.5", "1e2", "-0", "2147483647", "-2147483648", "2147483648", "4611686018427387904",
		"9223372036854775807", "-9223372036854775808", "9223372036854775808", "9007199254740993"))
}

func (g generator) many(of func() value.Value) []value.Value {
	items := make([]value.Value, g.IntN(5))
	for i := range items {
		items[i] = of()
	}
	return items
}

// of returns a value of type t, except for one in twenty.
func (g generator) of(t types.Type, depth int) value.Value {
	inner := func(t types.Type) func() value.Value { return func() value.Value { return g.of(t, depth+1) } }
	if choices, ok := t.(types.Any); t == nil || ok && len(choices) == 0 || g.IntN(20) == 0 {
		all := []types.Type{types.Nl, types.B, types.N, types.S, types.S, types.NewArray(nil, nil), types.NewSet(nil), types.NewObject(nil, nil), types.NewObject(nil, nil)}
		t = pick(g, all[:len(all)-4*min(depth/3, 1)]...)
	} else if ok {
		t = pick(g, choices...)
	}
	switch t := t.(type) {
	case types.Boolean:
		return value.Bool(g.IntN(2) == 0)
	case types.Number:
		return g.number()
	case types.String:
		return g.text()
	case *types.Array:
		return value.Array(g.many(inner(t.Dynamic()))...)
	case *types.Set:
		return value.Set(g.many(inner(t.Of()))...)
	case *types.Object:
		var members []value.Member
		for _, v := range g.many(inner(t.DynamicValue())) {
			members = append(members, value.Member{Key: g.of(types.S, depth+2), Value: v})
		}
		return value.Object(members...)
	default:
		return value.Null()
	}
}

// operands returns random operands, and most often ones that mean something to the builtin.
func (g generator) operands(name string) []value.Value {
	var args []value.Value
	for _, t := range ast.BuiltinMap[name].Decl.FuncArgs().Args {
		args = append(args, g.of(t, 0))
	}
	if g.IntN(10) > 0 {
		for i, arg := range g.meaningful(name, args) {
			if arg.Defined() {
				args[i] = arg
			}
		}
	}
	return args
}

func (g generator) meaningful(name string, args []value.Value) []value.Value {
	var keep value.Value
	expression := g.words(4, "a", "b", "(a|é)", "(?P<n>b)?", "*", ".", "|", "^", "$", `\b`, "(", "[^a]")
	switch family, _, _ := strings.Cut(name, "."); {
	case name == "regex.replace":
		return []value.Value{keep, expression, g.words(3, "x", "$1", "${n}", "$0", "$$", "$")}
	case name == "regex.template_match":
		return []value.Value{g.words(4, "a", ".", "{a+}", "{.*}", "{a|b}", "{b{1}}", "{(}", "{)}", "{", "}"), keep, value.String("{"), value.String("}")}
	case family == "regex" || name == "re_match":
		return []value.Value{expression}
	case family == "glob":
		return []value.Value{
			g.words(5, "a", "b", ".", "é", "*", "*", "**", "?", "{a,b}", "{,a*}", "{", "}", ",", "[a-c]", "[!a.]", "[b-a]", "[", "]", "!", "-", "^", `\`),
			term(pick(g, `null`, `[]`, `["."]`, `["é", "-"]`, `["^", "]"]`, `["ab"]`)), g.words(4, "a", "a", "b", ".", "é", "-", "\n", "\xff", "^"),
		}
	case name == "to_number":
		return []value.Value{g.words(4, "0", "1", "7", "00", "-", "+", ".", "e", "E", "inf", "x")}
	case name == "json.patch":
		return []value.Value{keep, value.Array(g.many(func() value.Value { return g.patchOperation(args[0]) })...)}
	case name == "json.unmarshal" || name == "json.is_valid" || family == "yaml" && name != "yaml.marshal":
		return []value.Value{value.String(g.of(nil, 1).String() + pick(g, "", "", " ", "]"))}
	case name == "json.match_schema":
		return []value.Value{keep, term(pick(g, `{"type": "object", "required": ["a"]}`,
			`{"$id": "urn:x:y", "properties": {"a": {"$ref": "#/definitions/s"}}, "definitions": {"s": {"pattern": "^a"}}}`))}
	case name == "json.verify_schema":
		return []value.Value{term(pick(g, `{"type": "thing"}`, `"{}"`, `"{"`, `{"pattern": "("}`, `{"items": {"$ref": "#/x"}, "x": {}}`))}
	case family == "graph":
		return []value.Value{g.of(types.NewObject(nil, types.NewDynamicProperty(types.S, types.NewArray(nil, types.S))), 0)}
	case family == "net":
		addresses := []string{`"10.0.0.0/8"`, `["10.1.0.0/16", "::/0"]`, `{"a": "10.1.2.3/32", "b": ["11.0.0.0/8", 1]}`, `{"10.1.2.3", "::1"}`, `[[]]`, `[]`}
		return []value.Value{term(pick(g, addresses...)), term(pick(g, addresses...))}
	case family == "time":
		return g.times(name)
	case family == "numbers":
		return []value.Value{term(pick(g, "-3", "0", "5", "2.0")), term(pick(g, "-3", "0", "7", "0.5"))}
	}
	return nil
}

func (g generator) times(name string) []value.Value {
	stamp := value.String(pick(g, "2026-01-31T09:30:00Z", "2026-01-31T09:30:00.123456789+05:30", "1600-01-01T00:00:00Z", "2026-01-31", "Sat, 31 Jan 2026 09:30:00 GMT"))
	instant := func() value.Value {
		return term(pick(g, "1769851800000000000", `[0, "Asia/Kolkata"]`, `[1e18, "", "RFC822"]`, `[5]`, `[5, "Mars/Olympus"]`, `[5, 5]`))
	}
	switch name {
	case "time.parse_rfc3339_ns":
		return []value.Value{stamp}
	case "time.parse_ns":
		return []value.Value{value.String(pick(g, "RFC3339", "RFC1123", "2006-01-02")), stamp}
	case "time.diff":
		return []value.Value{instant(), instant()}
	}
	return []value.Value{instant()}
}

func (g generator) patchOperation(document value.Value) value.Value {
	path := func() value.Value {
		var keys []value.Value
		pointer := ""
		for at := document; at.Kind() >= value.ArrayKind && g.IntN(4) > 0; {
			key, next := pick(g, value.String("-"), value.String("a"), value.String("01"), value.Int(0)), value.Value{}
			for k, v := range entries(at) {
				if g.IntN(2) == 0 {
					key, next = k, v
				}
			}
			if at.Kind() == value.SetKind {
				next = value.Value{} // OPA loses track of an element that it has begun to edit
			}
			keys, pointer, at = append(keys, key), pointer+"/"+key.Str()+key.Text(), next
		}
		return pick(g, value.Array(keys...), value.String(pointer))
	}
	return value.Object(
		value.Field("op", value.String(pick(g, "add", "add", "remove", "replace", "replace", "move", "copy", "test"))),
		value.Field("path", path()), value.Field("from", path()), value.Field("value", g.of(nil, 2)),
	)
}
