package builtins

import (
	"regexp/syntax"
	"strings"

	"acsd/internal/value"
)

const maxSchemaBytes = 1 << 20

// schemaLoad is the most that a schema asks of any one value in a document.
type schemaLoad struct {
	checks       int // each can fail, with a message
	instructions int // of the patterns that a string or key is matched against
}

// schemaScale measures a schema with its references written out. It fails on any
// that OPA would open a file or a connection for, and on a cycle, which overflows OPA's stack.
type schemaScale struct {
	meter         *Meter
	root          value.Value
	values        int
	refers, names bool // has a $ref; has an id below the root
}

// measureSchema returns the operand to give OPA. One that is no schema is left for OPA to reject.
func (m *Meter) measureSchema(operand value.Value) (value.Value, schemaLoad, error) {
	root, err := m.document(operand)
	if err != nil || root.Kind() < value.ArrayKind {
		return operand, schemaLoad{}, err
	}
	// As JSON, so that a reference cannot mean one key here and another to OPA.
	if root, err = value.ToJSON(root, escapedSize*maxSchemaBytes); err != nil {
		return operand, schemaLoad{}, haltf("the schema is not JSON: %w", err)
	}
	s := schemaScale{meter: m, root: root}
	load, err := s.measure(root, 0)
	switch {
	case err != nil || !s.refers:
		return operand, load, err
	case s.names || root.Kind() != value.ObjectKind:
		return operand, load, haltf("a schema with $ref must be an object with no $id below its root")
	}
	// An id would make the references relative to a URL.
	root, err = objectSelect(false)(m, []value.Value{root, value.Set(value.String("$id"), value.String("id"))})
	return root, load, err
}

// document returns what an operand means to OPA's schema builtins, which take a string as JSON text.
func (m *Meter) document(operand value.Value) (value.Value, error) {
	if err := atMost(maxSchemaBytes)(m, []value.Value{operand}); err != nil {
		return value.Value{}, err
	}
	if operand.Kind() != value.StringKind {
		_, err := m.weighEncoded(operand)
		return operand, err
	}
	parsed, err := jsonUnmarshal(m, []value.Value{operand})
	if mild(err) {
		return operand, nil
	}
	return parsed, err
}

func (s *schemaScale) measure(v value.Value, depth int) (load schemaLoad, err error) {
	const stepsPerValue = 1 << 9
	if s.values++; depth > maxDepth {
		return load, limitf("the schema refers to itself, or nests over %d levels", maxDepth)
	} else if s.values > maxSteps/stepsPerValue {
		return load, limitf("the schema is over the limit of %d values, with its references written out", maxSteps/stepsPerValue)
	}
	load.checks = 1 + len(v.Str())/termSize
	for key, child := range entries(v) {
		part, err := s.keyword(key.Str(), child, depth+1)
		if err != nil {
			return load, err
		}
		load.checks += part.checks
		load.instructions += part.instructions
	}
	return load, s.meter.Work(1)
}

// keyword takes every key for one, even within an enum, since that can only overestimate.
func (s *schemaScale) keyword(name string, v value.Value, depth int) (load schemaLoad, err error) {
	switch text := v.Kind() == value.StringKind; {
	case name == "$ref" && text:
		if v, err = s.resolve(v.Str()); err != nil {
			return load, err
		}
	case (name == "$id" || name == "id") && text:
		s.names = s.names || depth > 1
	case name == "format" && v.Str() == "regex":
		return load, haltf("the format regex is not supported; use regex.is_valid")
	case name == "pattern" && text:
		return s.pattern(v.Str())
	case name == "patternProperties":
		for key := range entries(v) {
			part, err := s.pattern(key.Str())
			if err != nil {
				return load, err
			}
			load.checks += part.instructions // OPA compiles it again for each key
			load.instructions += part.instructions
		}
	case name == "properties" && v.Kind() == value.ObjectKind && !mayBeSchema(v):
		return s.heaviest(v, depth)
	}
	part, err := s.measure(v, depth)
	return schemaLoad{load.checks + part.checks, load.instructions + part.instructions}, err
}

// mayBeSchema reports whether an object under "properties" could itself be a schema, as that of a property so named is.
func mayBeSchema(v value.Value) bool {
	for name, child := range entries(v) {
		if child.Kind() != value.ObjectKind || applicators[name.Str()] {
			return true
		}
	}
	return false
}

var applicators = map[string]bool{
	"not": true, "if": true, "then": true, "else": true, "dependencies": true, "propertyNames": true,
	"patternProperties": true, "additionalProperties": true, "properties": true, "contains": true,
}

// heaviest measures the schemas of properties, of which only one applies to any value.
func (s *schemaScale) heaviest(properties value.Value, depth int) (load schemaLoad, err error) {
	for _, schema := range entries(properties) {
		part, err := s.measure(schema, depth+1)
		if err != nil {
			return load, err
		}
		load = schemaLoad{max(load.checks, part.checks), max(load.instructions, part.instructions)}
	}
	load.checks += 1 + properties.Len()/16
	return load, nil
}

func (s *schemaScale) resolve(reference string) (value.Value, error) {
	s.refers = true
	pointer, local := strings.CutPrefix(reference, "#")
	if local && (pointer == "" || pointer[0] == '/') && !strings.HasPrefix(pointer, "//") && !strings.Contains(pointer, "%") {
		target, err := (&draft{meter: s.meter, value: s.root}).take(value.String(pointer), false)
		if !mild(err) {
			return target, err
		}
	}
	return value.Value{}, haltf("a $ref must point into its own schema, as #/definitions/name does")
}

func (s *schemaScale) pattern(expr string) (schemaLoad, error) {
	if _, err := s.meter.compile(expr); mild(err) {
		return schemaLoad{}, nil
	} else if err != nil {
		return schemaLoad{}, err
	}
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return schemaLoad{}, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return schemaLoad{}, err
	}
	s.values += len(program.Inst) / 8
	return schemaLoad{checks: 1 + len(expr)/termSize, instructions: len(program.Inst)}, nil
}

func verifySchema(m *Meter, args []value.Value) (value.Value, error) {
	schema, _, err := m.measureSchema(args[0])
	if err != nil {
		return value.Value{}, err
	}
	return m.adapt("json.verify_schema", schema)
}

// matchSchema assumes that every check fails on every value, with a message that spells the path to it.
func matchSchema(m *Meter, args []value.Value) (value.Value, error) {
	schema, load, err := m.measureSchema(args[1])
	if err != nil {
		return value.Value{}, err
	}
	document, err := m.document(args[0])
	if err != nil {
		return value.Value{}, err
	}
	size, err := m.weigh(document)
	if err == nil {
		err = m.borrow(load.checks, size.values*4*termSize+pathBytes(document, 0))
	}
	if err == nil {
		err = m.afford(size.bytes+size.values, load.instructions+load.checks*size.depth/8)
	}
	if err != nil {
		return value.Value{}, err
	}
	return m.adapt("json.match_schema", args[0], schema)
}

// pathBytes sums the lengths of the paths to v, which is that long, and to all within it.
func pathBytes(v value.Value, length int) int {
	total := length
	for key, child := range entries(v) {
		total += pathBytes(child, length+min(key.Size(), maxSchemaBytes))
	}
	return total
}
