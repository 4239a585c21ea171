package schema_test

import (
	"errors"
	"fmt"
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
	return schema.Compile(node, files, inline)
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
		{`pattern: "` + strings.Repeat("a{1000}", 30) + `"`, "too large", true},
	} {
		if _, err := compile(c.schema, c.inline); !strings.Contains(fmt.Sprint(err), c.message) {
			t.Errorf("%.40s: %v, want %s", c.schema, err, c.message)
		}
	}
}
