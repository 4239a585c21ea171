// Package schema checks tool arguments and snapshots against JSON Schema 2020-12.
package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"acsd/internal/source"
	"acsd/internal/value"
)

// Schema is a compiled schema. It is immutable and safe to share.
type Schema struct{ root *jsonschema.Schema }

// rootURL is where the policy root lies for $ref. No other URL is ever loaded.
const rootURL = "acsd:///"

// What the schemas of one inline manifest may hold between them. Compiling is quadratic, and cannot be interrupted.
const (
	inlineValues       = 10_000
	inlineInstructions = 50_000
	inlinePatternBytes = 512 // in each
)

// Compiler compiles the schemas of one manifest.
type Compiler struct {
	loader
	values, instructions int // so far
}

// NewCompiler returns a Compiler. The schemas of an inline manifest are untrusted, and can name no file.
func NewCompiler(files *source.Tree, inline bool) *Compiler {
	return &Compiler{loader: loader{files: files, inline: inline}}
}

// Compile reads the schema that node holds, or names as a file in the root.
func (c *Compiler) Compile(node source.Node) (*Schema, error) {
	doc, name := node, node.File()+".schema"
	if node.Kind() == value.StringKind {
		var err error
		name = node.Path()
		if doc, err = c.read(name); err != nil {
			return nil, node.Errorf("%v", err)
		}
	}
	if doc.Kind() != value.ObjectKind && doc.Kind() != value.BoolKind {
		return nil, node.Errorf("must be a JSON Schema, or the name of a file that holds one")
	}
	if c.values += size(doc.Value, 0); c.inline && c.values > inlineValues {
		return nil, node.Errorf("the schemas of an inline manifest may hold %d values in all", inlineValues)
	}
	if err := checkKeywords(doc); err != nil {
		return nil, err
	}
	root, err := c.compile(rootURL+(&url.URL{Path: name}).EscapedPath(), doc.Value)
	if err != nil {
		return nil, node.Errorf("%s", strings.ReplaceAll(strings.Join(strings.Fields(err.Error()), " "), rootURL, ""))
	}
	for _, s := range reach(root, subschemas) {
		if c.inline && (s.DynamicRef != nil || s.RecursiveRef != nil) {
			return nil, node.Errorf("an inline manifest cannot use $dynamicRef, whose cost cannot be foreseen")
		}
		replaceEquality(s)
	}
	closeObjects(root)
	return &Schema{root}, nil
}

func (c *Compiler) compile(location string, doc value.Value) (*jsonschema.Schema, error) {
	compiler, patterns := jsonschema.NewCompiler(), &patterns{c}
	defer func() { patterns.compiler = nil }()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(&c.loader)
	compiler.UseRegexpEngine(patterns.compile)
	if err := compiler.AddResource(location, plain(doc)); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// size counts the values in v. One below long keys counts for more, since the compiler spells out the path to each.
func size(v value.Value, pathBytes int) int {
	n := 1 + pathBytes/256
	for _, item := range v.Items() {
		n += size(item, pathBytes)
	}
	for _, m := range v.Members() {
		n += size(m.Value, pathBytes+len(m.Key.Str()))
	}
	return n
}

type loader struct {
	files  *source.Tree
	inline bool
}

func (l *loader) read(name string) (source.Node, error) {
	switch {
	case l.inline:
		return source.Node{}, errors.New("an inline manifest cannot name a file; write the schema in place")
	case !fs.ValidPath(name):
		return source.Node{}, errors.New("a schema file must be inside the policy root")
	}
	return l.files.Decode(name)
}

// Load is a [jsonschema.URLLoader].
func (l *loader) Load(location string) (any, error) {
	u, err := url.Parse(location)
	if err != nil || !strings.HasPrefix(location, rootURL) {
		return nil, errors.New("$ref can name only a file inside the policy root")
	}
	doc, err := l.read(strings.TrimPrefix(u.Path, "/"))
	if err != nil {
		return nil, err
	}
	return plain(doc.Value), checkKeywords(doc)
}

var (
	// Keywords that hold a schema or a list of them, and ones that hold schemas by name.
	schemaKeywords = strings.Fields(`allOf anyOf oneOf not if then else items prefixItems contains additionalItems
		additionalProperties propertyNames unevaluatedItems unevaluatedProperties contentSchema`)
	namedKeywords = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	otherKeywords = strings.Fields(`type enum const required dependentRequired dependencies format pattern
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
		minContains maxContains minProperties maxProperties $ref $id id $schema $anchor title description default example examples`)
)

// checkKeywords refuses a misspelled keyword, which JSON Schema ignores and so would let anything through.
func checkKeywords(doc source.Node) error {
	var problems source.Problems
	problems.Add(doc.Open(slices.Concat(otherKeywords, schemaKeywords, namedKeywords)...))
	for _, keyword := range schemaKeywords {
		for _, child := range doc.Member(keyword).Elements() {
			problems.Add(checkKeywords(child))
		}
	}
	for _, keyword := range namedKeywords {
		for _, child := range doc.Member(keyword).Entries() {
			problems.Add(checkKeywords(child))
		}
	}
	return problems.Err()
}

// patterns compiles those of one schema. From then on it has no compiler, and
// only parses strings for format: regex, where no request may affect the next.
type patterns struct{ compiler *Compiler }

type sizedRegexp struct {
	*regexp.Regexp
	instructions int
}

func (p *patterns) compile(expr string) (jsonschema.Regexp, error) {
	c := p.compiler
	if c != nil && c.inline && (len(expr) > inlinePatternBytes || c.instructions > inlineInstructions) {
		return nil, fmt.Errorf("the patterns are too large for an inline manifest; each may have %d bytes", inlinePatternBytes)
	}
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil || c == nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	for _, instruction := range program.Inst {
		c.instructions += 1 + len(instruction.Rune)/32 // each may get its own copy of a class such as \pL
	}
	if c.inline && c.instructions > inlineInstructions {
		return nil, errors.New("the patterns are too large for an inline manifest")
	}
	compiled, err := regexp.Compile(expr)
	return sizedRegexp{compiled, len(program.Inst)}, err
}
