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

// Compile reads the schema that node holds, or names as a file in the root.
// The schema of an inline manifest is untrusted, and can name no file.
func Compile(node source.Node, files *source.Tree, inline bool) (*Schema, error) {
	l := loader{files: files, inline: inline}
	doc, name := node, node.File()+".schema"
	if node.Kind() == value.StringKind {
		var err error
		name = node.Path()
		if doc, err = l.read(name); err != nil {
			return nil, node.Errorf("%v", err)
		}
	}
	if doc.Kind() != value.ObjectKind && doc.Kind() != value.BoolKind {
		return nil, node.Errorf("must be a JSON Schema, or the name of a file that holds one")
	}
	if err := checkKeywords(doc); err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.AssertFormat()
	c.UseLoader(&l)
	if inline {
		budget := &patternBudget{instructionsLeft: 20_000}
		defer func() { budget.compiled = true }()
		c.UseRegexpEngine(budget.compile)
	}
	location := rootURL + (&url.URL{Path: name}).EscapedPath()
	if err := c.AddResource(location, plain(doc.Value)); err != nil {
		return nil, node.Errorf("%v", err)
	}
	root, err := c.Compile(location)
	if err != nil {
		return nil, node.Errorf("%s", strings.ReplaceAll(strings.Join(strings.Fields(err.Error()), " "), rootURL, ""))
	}
	if dynamic := closeObjects(root); dynamic && inline {
		return nil, node.Errorf("an inline manifest cannot use $dynamicRef, whose cost cannot be foreseen")
	}
	return &Schema{root}, nil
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

// patternBudget compiles the patterns of an untrusted schema until together they are larger than an honest one's.
type patternBudget struct {
	instructionsLeft int
	compiled         bool // from then on it serves format: regex, where no request may affect the next
}

func (b *patternBudget) compile(expr string) (jsonschema.Regexp, error) {
	const longest = 512
	if len(expr) > longest || b.instructionsLeft < 0 {
		return nil, fmt.Errorf("the patterns are too large for an inline manifest; each may have %d bytes", longest)
	}
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil || b.compiled {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if b.instructionsLeft -= len(program.Inst); b.instructionsLeft < 0 {
		return nil, errors.New("the patterns are too large for an inline manifest")
	}
	return regexp.Compile(expr)
}
