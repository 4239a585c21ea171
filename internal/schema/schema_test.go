package schema_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"acsd/internal/schema"
	"acsd/internal/source"
	"acsd/internal/value"
)

func compile(text string, inline bool) (*schema.Schema, error) {
	files := source.NewTree("root", fstest.MapFS{"types/money.yaml": {Data: []byte("\uFEFFproperties: {cents: {type: integer}}\r\n")}})
	node, err := source.Decode("manifest.yaml", "manifest.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return schema.NewCompiler(files, inline).Compile(node)
}

func check(t testing.TB, text, instance string) error {
	t.Helper()
	s, err := compile(text, false)
	v, parseErr := value.Parse([]byte(instance))
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	return s.Check("args", v)
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ schema, valid, invalid, message string }{
		{`properties: {a: {}}`, `{"a":{"any":1}}`, `{"a":1,"tenant":1}`, "args.tenant is not allowed (additionalProperties)"},
		{`properties: {a: {}}`, `{}`, `{"someone@example.com":1}`, "args.* is not allowed (additionalProperties)"},
		{`{properties: {a: {type: string}}, additionalProperties: true}`, `{"b":1}`, `{"a":1}`, "args.a must be of type string, not number"},
		{`items: {properties: {a: {}}}`, `[{"a":1}]`, `[{},{"b":1}]`, "args[1].b is not allowed (additionalProperties)"},
		{`allOf: [{properties: {a: {}}}, {properties: {b: {}}}]`, `{"a":1,"b":1}`, `{"c":1}`, "args.c is not allowed"},
		{`{$schema: "http://json-schema.org/draft-07/schema#", allOf: [{properties: {a: {}}}]}`, `{"a":1}`, `{"c":1}`, "args.c is not allowed"},
		{`properties: {price: {$ref: types/money.yaml}}`, `{"price":{"cents":1}}`, `{"price":{"euros":1}}`, "args.price.euros is not allowed"},
		{`types/money.yaml`, `{"cents":1.0}`, `{"cents":1.5}`, "args.cents must be of type integer, not number"},
		{`{properties: {a: {}, b: {}}, if: {properties: {a: {const: 1}}}, then: {required: [b]}}`, `{"a":1,"b":1}`, `{"a":1}`, "args.b is required"},
		{`{not: {properties: {a: {const: 1}}, required: [a]}}`, `{"a":2,"b":1}`, `{"a":1,"b":1}`, "args fails not"},
		{`maximum: 9007199254740992`, `9007199254740992`, `9007199254740993`, "args fails maximum: 9007199254740992"},
		{`enum: [USD, {a: [1]}]`, `{"a":[1]}`, `{"a":[2]}`, `args fails enum: ["USD",{"a":[1]}]`},
		{`uniqueItems: true`, `[{"a":1},{"a":2}]`, `[{"a":1},{"a":1}]`, "args fails uniqueItems"},
		{`uniqueItems: true`, `[[1,[2]],[[1],2],["a","b"],["ab"],1,"1",-1,true,"true",null,{},[]]`, `[[1],[1.0]]`, "args fails uniqueItems"},
		{`const: {a: 10000000000000000, b: null}`, `{"b":null,"a":1e16}`, `{"a":1e16}`, `args fails const: {"a":10000000000000000,"b":null}`},
		{`not: {enum: [rm]}`, `"ls"`, `"rm"`, "args fails not"},
		{`format: regex`, `"a+"`, `"("`, `args fails format: "regex"`},
		{`contains: {const: [1]}`, `[2,[1]]`, `[2,[2]]`, "args fails contains"},
		{`{patternProperties: {"^x": {pattern: "^a"}}}`, `{"x1":"a","y":1}`, `{"x1":"secret"}`, "args.x1 fails pattern: ^a"},
		{`format: email`, `"a@example.com"`, `"secret"`, `args fails format: "email"`},
		{`required: [a, b, c, d, e, f, g]`, `1`, `{}`, "args.a is required; args.b is required; args.c is required; args.d is required; args.e is required; and 2 more"},
	} {
		if err := check(t, c.schema, c.valid); err != nil {
			t.Errorf("%s refuses %s: %v", c.schema, c.valid, err)
		}
		if err := check(t, c.schema, c.invalid); fmt.Sprint(err) != c.message {
			t.Errorf("%s on %s: %v, want %s", c.schema, c.invalid, err, c.message)
		}
	}
}

func TestWorkIsBoundedByWhatTheSchemaLooksAt(t *testing.T) {
	branching := `anyOf: [{items: {$ref: "#"}, minItems: 2}, {items: {$ref: "#"}}]`
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	if err := check(t, branching, nested(60)); !errors.Is(err, value.ErrLimit) {
		t.Errorf("got %v", err)
	}
	long := `{"caller":"a","rows":[0` + strings.Repeat(",0", 2*schema.MaxChecks) + `]}`
	if err := errors.Join(check(t, branching, nested(5)), check(t, `properties: {caller: {type: string}, rows: {type: array}}`, long)); err != nil {
		t.Error(err)
	}
}

func TestBadSchemasDoNotLoad(t *testing.T) {
	for _, c := range []struct {
		schema, message string
		inline          bool
	}{
		{"properties:\n  a: {minimun: 1}", `manifest.yaml:2: properties.a.minimun: unknown member; did you mean "minimum"?`, false},
		{`type: text`, "not valid against metaschema", false},
		{`absent.json`, "no such file", false},
		{`../outside.json`, "inside the policy root", false},
		{`$ref: "file:///etc/hostname"`, "only a file inside the policy root", false},
		{`$ref: "https://example.com/s.json"`, "only a file inside the policy root", false},
		{`pattern: "(?=a)"`, "regex", false},
		{`$ref: types/money.yaml`, "inline manifest cannot name a file", true},
		{`pattern: "` + strings.Repeat("a{1000}", 60) + `"`, "too large", true},
		{`allOf: [` + strings.Repeat(`{pattern: '^\pL{900}$'},`, 3) + `]`, "too large", true},
		{`{$ref: "#/x", x: {allOf: [` + strings.Repeat("1,", 10_000) + `]}}`, "may hold 10000", true},
		{`properties: {` + strings.Repeat("k", 1000) + `: {allOf: ` + copies(3000, "{}") + `}}`, "may hold 10000", true},
		{`not: {$dynamicRef: "#"}`, "cannot use $dynamicRef", true},
	} {
		if _, err := compile(c.schema, c.inline); !strings.Contains(fmt.Sprint(err), c.message) {
			t.Errorf("%.40s: %v, want %s", c.schema, err, c.message)
		}
	}
}

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func copies(n int, item string) string { return list(n, func(int) string { return item }) }

func TestEveryKeywordCountsAsWork(t *testing.T) {
	names, long := list(2000, func(i int) string { return fmt.Sprint("k", i) }), `"`+strings.Repeat("a", 1<<20)+`"`
	for name, c := range map[string]struct{ schema, small, large string }{
		"required":          {`items: {required: ` + names + `}`, `[1]`, copies(2000, "{}")},
		"dependentRequired": {`items: {dependentRequired: {a: ` + names + `}}`, `[{}]`, copies(2000, `{"a":1}`)},
		"pattern":           {`pattern: "[ab]{1000}|c"`, `"c"`, long},
		"patternProperties": {`patternProperties: {"[ab]{1000}c": {}}`, `{"c":1}`, `{` + long + `:1}`},
		"maxLength":         {`allOf: ` + copies(900, "{maxLength: 9}"), `"a"`, long},
		"format":            {`format: regex`, `"a"`, long},
		"uniqueItems":       {`allOf: ` + copies(900, "{uniqueItems: true}"), `[1]`, list(2000, strconv.Itoa)},
	} {
		if small, large := check(t, c.schema, c.small), check(t, c.schema, c.large); small != nil || !errors.Is(large, value.ErrLimit) {
			t.Errorf("%s: %v, and %.200v", name, small, large)
		}
	}
}

// Compared pair by pair, each of these would take minutes.
func TestLargeEnumsAndItemsThatDifferOnlyInSignAreChecked(t *testing.T) {
	signs := list(1<<13, func(i int) string { return list(13, func(bit int) string { return strconv.Itoa(i>>bit&1*2 - 1) }) })
	enum := `items: {enum: ` + list(20_000, strconv.Itoa) + `}`
	if err := errors.Join(check(t, `uniqueItems: true`, signs), check(t, enum, copies(20_000, "19999"))); err != nil {
		t.Error(err)
	}
}

func TestAnInlineManifestsSchemasShareOneBudget(t *testing.T) {
	node, err := source.Decode("", "", []byte(`enum: `+list(6000, strconv.Itoa)))
	for inline, refused := range map[bool]bool{true: true, false: false} {
		compiler := schema.NewCompiler(nil, inline)
		_, first := compiler.Compile(node)
		if _, second := compiler.Compile(node); err != nil || first != nil || (second != nil) != refused {
			t.Errorf("inline %t: %v, %v, %v", inline, err, first, second)
		}
	}
}
