package builtins

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"acsd/internal/value"
)

var (
	str = value.String
	rep = strings.Repeat
)

func operands(args ...value.Value) []value.Value { return args }

// series returns the values that element gives for 0 to n-1.
func series[T any](n int, element func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = element(i)
	}
	return items
}

func copies(n int, v value.Value) value.Value {
	return value.Array(series(n, func(int) value.Value { return v })...)
}

func numbered(n int, format string) []value.Value {
	return series(n, func(i int) value.Value { return str(fmt.Sprintf(format, i)) })
}

// doubled returns an array that takes little memory and holds 2^n leaves.
func doubled(n int) value.Value {
	v := value.Array(value.Int(1))
	for range n {
		v = value.Array(v, v)
	}
	return v
}

func wrapped(n int, wrap func(value.Value) value.Value) value.Value {
	v := value.Null()
	for range n {
		v = wrap(v)
	}
	return v
}

// completeGraph links each of n nodes to every later one.
func completeGraph(n int) value.Value {
	nodes := numbered(n, "%d")
	return value.Object(series(n, func(i int) value.Member { return value.Member{Key: nodes[i], Value: value.Array(nodes[i+1:]...)} })...)
}

// runaway is a call that hangs OPA or exhausts its memory when it is given a large n.
type runaway struct {
	kind, name  string
	small, huge int
	args        func(n int) []value.Value
}

func text1(f func(n int) string) func(int) []value.Value {
	return func(n int) []value.Value { return operands(str(f(n))) }
}

func terms(format string) func(int) []value.Value {
	return func(n int) []value.Value { return term("[" + fmt.Sprintf(format, n) + "]").Items() }
}

var runaways = []runaway{
	{"long", "numbers.range", 1000, 1e9, terms("1, %d")},
	{"beyond 32 bits", "numbers.range_step", 10, 1e18, terms("0, %d0, 1.0")},
	{"shift", "bits.lsh", 64, 1e11, terms("1, %d")},
	{"exponent", "plus", 300, 99999, func(n int) []value.Value { return operands(value.Number(fmt.Sprint("1e", n)), value.Int(1)) }},
	{"squaring", "mul", 1300, 3000, func(n int) []value.Value { return copies(2, value.Number(rep("9", n))).Items() }},
	{"factors", "product", 3, 100_000, func(n int) []value.Value { return operands(copies(n, value.Number("1e300"))) }},
	{"exponent", "to_number", 300, 999999999, text1(func(n int) string { return fmt.Sprint("1e-", n) })},
	{"digits", "to_number", 100, 100_000, text1(func(n int) string { return "0." + rep("0", n) + "1" })},
	{"exponent", "units.parse", 30, 999999, text1(func(n int) string { return fmt.Sprintf(`1e"%dKi`, n) })},
	{"second exponent", "units.parse_bytes", 30, 999999, text1(func(n int) string { return fmt.Sprintf("1E+%dEb", n) })},

	{"separator", "concat", 10, 90_000, func(n int) []value.Value { return operands(str(rep("s", 500_000)), copies(n, str("a"))) }},
	{"width", "sprintf", 1, 5000, func(n int) []value.Value { return operands(str(rep("%1000000[1]d", n)), term("[1]")) }},
	{"star", "sprintf", 1, 5000, func(n int) []value.Value { return operands(str(rep("%[1]*[1]d", n)), term("[999999]")) }},
	{"open brackets", "sprintf", 2, 5000, func(n int) []value.Value { return operands(str(rep("%[", n)+rep("s", 500_000)), term("[]")) }},
	{"repeats", "sprintf", 2, 5000, func(n int) []value.Value { return operands(str(rep("%[1]s", n)), copies(1, str(rep("s", 500_000)))) }},
	{"characters", "split", 1000, 8_000_000, func(n int) []value.Value { return operands(str(rep("a", n)), str("")) }},
	{"growth", "replace", 100, 100_000, func(n int) []value.Value { return operands(str(rep("a", n)), str("a"), str(rep("b", n))) }},
	{"gaps", "replace", 100, 100_000, func(n int) []value.Value { return operands(str(rep("a", n)), str(""), str(rep("b", n))) }},
	{"growth", "strings.replace_n", 100, 100_000, func(n int) []value.Value {
		return operands(value.Object(value.Field("a", str(rep("b", n)))), str(rep("a", n)))
	}},
	{"near misses", "contains", 1000, 2_000_000, func(n int) []value.Value { return operands(str(rep("a", 2*n)), str(rep("a", n)+"b")) }},
	{"near misses", "indexof", 1000, 2_000_000, func(n int) []value.Value { return operands(str(rep("é", 2*n)), str(rep("é", n)+"b")) }},
	{"cutset", "trim", 1000, 1_000_000, func(n int) []value.Value { return operands(str(rep("é", n)), str(rep("è", n)+"é")) }},
	{"nested", "glob.match", 10, 30_000, func(n int) []value.Value { return operands(str(rep("{", n)+rep("}", n)), term("[]"), str("z")) }},
	{"repetition", "regex.is_valid", 2, 1000, text1(func(n int) string { return rep("a{1000}", n) })},
	{"references", "regex.replace", 10, 20_000, func(n int) []value.Value { return operands(str(rep("a", 100_000)), str("a+"), str(rep("$0", n))) }},
	{"groups", "regex.find_all_string_submatch_n", 10, 100_000, func(n int) []value.Value {
		return operands(str(rep("()", 100)), str(rep("a", n)), value.Int(-1))
	}},

	{"shared", "json.marshal", 8, 60, func(n int) []value.Value { return operands(doubled(n)) }},
	{"shared", "sprintf", 8, 60, func(n int) []value.Value { return operands(str("%v"), doubled(n)) }},
	{"shared", "walk", 8, 60, func(n int) []value.Value { return operands(doubled(n)) }},
	{"shared string", "internal.template_string", 2, 10_000, func(n int) []value.Value { return operands(copies(n, str(rep("s", 500_000)))) }},
	{"shared array", "array.flatten", 10, 100_000, func(n int) []value.Value { return operands(copies(n, copies(n, value.Null()))) }},
	{"deep", "yaml.marshal", 20, 100_000, func(n int) []value.Value {
		return operands(wrapped(n, func(v value.Value) value.Value { return value.Array(v) }))
	}},
	{"keys in keys", "json.marshal", 3, 50, func(n int) []value.Value {
		return operands(wrapped(n, func(v value.Value) value.Value { return value.Object(value.Member{Key: v, Value: str("")}) }))
	}},
	{"colliding fractions", "any", 50, 50_000, func(n int) []value.Value {
		return operands(value.Set(series(n, func(i int) value.Value { return value.Float(float64(i) / 100_000) })...))
	}},
	{"indent", "json.marshal_with_options", 10, 100_000, func(n int) []value.Value {
		return operands(copies(n, value.Null()), value.Object(value.Field("indent", str(rep(" ", n)))))
	}},
	{"repeated key", "urlquery.encode_object", 10, 100_000, func(n int) []value.Value {
		return operands(value.Object(value.Field(rep("k", n), copies(n, str("")))))
	}},
	{"copies", "json.patch", 5, 60, func(n int) []value.Value {
		return operands(term(`[1]`), copies(n, term(`{"op": "copy", "from": "", "path": "/-"}`)))
	}},
	{"segments", "json.remove", 10, 4_000_000, func(n int) []value.Value { return operands(term(`{}`), copies(1, str(rep("a/", n)))) }},
	{"paths", "json.filter", 100, 100_000, func(n int) []value.Value { return operands(term(`{}`), value.Array(numbered(n, "%d")...)) }},
	{"near misses", "object.subset", 100, 100_000, func(n int) []value.Value { return operands(copies(2*n, str("a")), copies(n, str("a"))) }},
	{"paths", "graph.reachable_paths", 8, 40, func(n int) []value.Value { return operands(completeGraph(n), term(`{"0"}`)) }},
	{"addresses", "net.cidr_expand", 120, 8, terms(`"2001::/%d"`)},
	{"networks", "net.cidr_merge", 100, 100_000, func(n int) []value.Value { return operands(copies(n, str("10.0.0.0/8"))) }},

	{"nested", "json.unmarshal", 50, 200_000, text1(func(n int) string { return rep("[", n) + rep("]", n) })},
	{"nested", "json.is_valid", 50, 200_000, text1(func(n int) string { return rep("[", n) + rep("]", n) })},
	{"nested", "yaml.is_valid", 50, 20_000, text1(func(n int) string { return rep("[", n) + rep("]", n) })},
	{"aliases", "yaml.unmarshal", 2, 10_000, text1(func(n int) string { return "a: &a " + rep("s", 100_000) + "\nb: [" + rep("*a,", n) + "]" })},
	{"keys", "yaml.unmarshal", 100, 20_000, text1(func(n int) string {
		return strings.Join(series(n, func(i int) string { return fmt.Sprintf("k%d: 1", i) }), "\n")
	})},
	{"nested", "graphql.parse_query", 20, 20_000, text1(func(n int) string { return rep("{a", n) + rep("}", n) })},
	{"comments", "graphql.parse_schema", 10, 20_000, text1(func(n int) string { return rep("#\n", n) + "scalar A" })},
	{"long", "time.parse_duration_ns", 10, 1_000_000, text1(func(n int) string { return rep("1d", n) })},
	{"long", "semver.is_valid", 10, 1_000_000, text1(func(n int) string { return "1.0.0-a" + rep(".a", n) })},
	{"long", "crypto.parse_private_keys", 10, 100_000, text1(func(n int) string { return rep("AAAA", n) })},
	{"references", "json.verify_schema", 3, 40, func(n int) []value.Value {
		levels := series(n, func(i int) string {
			return fmt.Sprintf(`"d%d": {"allOf": [{"$ref": "#/d%d"}, {"$ref": "#/d%[2]d"}]},`, i, i+1)
		})
		return operands(term(fmt.Sprintf(`{"$ref": "#/d0", %s "d%d": {}}`, strings.Join(levels, ""), n)))
	}},
	{"messages", "json.match_schema", 10, 5000, func(n int) []value.Value {
		required := value.Object(value.Field("required", value.Array(numbered(n, "%d")...)))
		return operands(copies(n, term(`{}`)), value.Object(value.Field("items", required)))
	}},
	{"pattern", "json.match_schema", 10, 500_000, func(n int) []value.Value {
		return operands(copies(1, str(rep("a", n))), term(`{"items": {"pattern": "a{1000}b"}}`))
	}},
}

func TestRunawaysStopAtALimit(t *testing.T) {
	for _, r := range runaways {
		t.Run(r.name+"/"+r.kind, func(t *testing.T) {
			if _, err := call(t, newMeter(t), r.name, r.args(r.small)...); err != nil {
				t.Errorf("at %d: %v", r.small, err)
			}
			args := r.args(r.huge)
			const budget = testBudget / 8
			m := NewMeter(t.Context(), value.Value{}, budget)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := call(t, &m, r.name, args...)
			runtime.ReadMemStats(&after)
			if got := outcome(value.Value{}, err); got != limited {
				t.Errorf("at %d: got %s (%v)", r.huge, got, err)
			}
			if used := after.TotalAlloc - before.TotalAlloc; used > 4*budget {
				t.Errorf("allocated %d MiB on a budget of %d", used>>20, budget>>20)
			}
		})
	}
}

// expiring is a context whose deadline passes after it has been asked so many times.
type expiring struct {
	context.Context
	checks int
}

func (e *expiring) Err() error {
	if e.checks--; e.checks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestLongCallsStopAtTheDeadline(t *testing.T) {
	twins := func(n int) []value.Value { return operands(doubled(n), doubled(n)) }
	for _, r := range []runaway{
		{"shared", "equal", 4, 60, twins},
		{"shared", "lt", 4, 60, twins},
		{"shared", "sort", 4, 60, func(n int) []value.Value { return operands(value.Array(twins(n)...)) }},
		{"shared", "internal.member_2", 4, 60, func(n int) []value.Value { return operands(doubled(n), value.Array(doubled(n))) }},
		{"shared", "or", 4, 60, func(n int) []value.Value { return operands(value.Set(doubled(n)), value.Set(doubled(n))) }},
		{"quadratic", "regex.replace", 10, 400_000, func(n int) []value.Value { return operands(str(rep("<", n)), str("<.*>|<"), str("")) }},
		{"pairs", "net.cidr_contains_matches", 3, 50_000, func(n int) []value.Value {
			return operands(copies(n, str("10.0.0.0/8")), copies(n, str("11.0.0.1")))
		}},
		{"shifts", "json.patch", 3, 100_000, func(n int) []value.Value {
			return operands(copies(n, value.Null()), copies(n, term(`{"op": "remove", "path": "/0"}`)))
		}},
	} {
		t.Run(r.name+"/"+r.kind, func(t *testing.T) {
			for n, want := range map[int]error{r.small: nil, r.huge: context.DeadlineExceeded} {
				m := NewMeter(&expiring{t.Context(), 200}, value.Value{}, testBudget)
				if _, err := call(t, &m, r.name, r.args(n)...); !errors.Is(err, want) {
					t.Errorf("at %d: got %v, want %v", n, err, want)
				}
			}
		})
	}
}

// These are exponential or quadratic in OPA, and would not end within the deadline if they were here.
func TestHardCasesAreAnswered(t *testing.T) {
	const n = 100_000
	fractions := value.Array(series(n, func(i int) value.Value { return value.Float(float64(i) / n) })...)
	replacements := value.Array(series(n, func(i int) value.Value {
		return value.Object(value.Field("op", str("replace")), value.Field("path", value.Array(value.Int(int64(i)))), value.Field("value", str("x")))
	})...)
	for _, c := range []struct {
		name   string
		args   []value.Value
		length int
	}{
		{"cast_set", operands(fractions), n},
		{"sum", operands(value.Set(fractions.Items()[:5000]...)), 0},
		{"json.patch", operands(fractions, replacements), n},
		{"graph.reachable", operands(completeGraph(200), term(`["0"]`)), 200},
		{"glob.match", operands(str(rep("{a,a*}", 200)+"b*"), value.Null(), str(rep("a", 2000))), 0},
	} {
		m := NewMeter(&expiring{t.Context(), 20_000}, value.Value{}, testBudget)
		if result, err := call(t, &m, c.name, c.args...); err != nil || result.Len() != c.length {
			t.Errorf("%s has %d elements and error %v", c.name, result.Len(), err)
		}
	}
}

func TestARepeatedCallIsChargedOnce(t *testing.T) {
	texts := numbered(100, rep("Text ", 2000)+"%d")
	m := newMeter(t)
	for range 300 { // 300 MB in all
		for _, text := range texts {
			if got, err := call(t, m, "lower", text); err != nil || got.Str()[0] != 't' || got.Str()[10_000:] != text.Str()[10_000:] {
				t.Fatalf("lower failed or gave another call's result: %v", err)
			}
		}
	}
	long := str(rep("s", 500_000))
	var err error
	for _, suffix := range numbered(1000, "%d") {
		if _, err = call(t, m, "concat", str(""), value.Array(long, suffix)); err != nil {
			break
		}
	}
	if got := outcome(value.Value{}, err); got != limited {
		t.Errorf("500 MB of different strings: got %s", got)
	}
}

func TestRepeatedSearchesOfAnArrayAreNotQuadratic(t *testing.T) {
	const n = 20_000
	evens := value.Array(series(n, func(i int) value.Value { return value.Int(int64(2 * (n - 1 - i))) })...)
	odds := value.Array(series(n, func(i int) value.Value { return value.Int(int64(2*i + 1)) })...)
	m := NewMeter(&expiring{t.Context(), 20_000}, value.Value{}, testBudget)
	for i := range int64(n) {
		for parity, array := range operands(evens, odds) {
			if got, err := call(t, &m, "internal.member_2", value.Int(i), array); err != nil || got.True() != (int(i%2) == parity) {
				t.Fatalf("%d in array %d is %v, with error %v", i, parity, got, err)
			}
		}
	}
}
