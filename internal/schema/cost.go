package schema

import (
	"github.com/santhosh-tekuri/jsonschema/v6"

	"acsd/internal/value"
)

// MaxChecks bounds how many times one check may apply a subschema to a value, or do as much work.
// The validator cannot be interrupted, and a recursive schema can branch without end.
const MaxChecks = 200_000

// Work is counted in steps. One is an instruction of a pattern run on a byte, at worst.
const (
	perCheck = 2048
	perName  = perCheck / 2 // that an object may lack
	perItem  = 16

	perByteOfFormat = 8
	perByteOfRegex  = 4096 // format: regex has to parse the string
)

// cost returns the steps that s takes on v, leaving out its subschemas and its tests of equality.
func cost(s *node, v value.Value) int {
	switch v.Kind() {
	case value.StringKind:
		return perCheck + len(v.Str())*perByte(s)
	case value.ArrayKind:
		return perCheck + v.Len()*perItem
	case value.ObjectKind:
		return perCheck + presenceCost(s) + membersCost(s, v)
	default:
		return perCheck
	}
}

func perByte(s *node) int {
	steps := instructions(s.Pattern)
	if s.MinLength != nil || s.MaxLength != nil {
		steps++
	}
	if s.Format != nil && s.Format.Name == "regex" {
		steps += perByteOfRegex
	} else if s.Format != nil {
		steps += perByteOfFormat
	}
	return steps
}

func presenceCost(s *node) (steps int) {
	lookUp := func(names ...string) {
		for _, name := range names {
			steps += perName + len(name)
		}
	}
	lookUp(s.Required...)
	for name, required := range s.DependentRequired {
		lookUp(name)
		lookUp(required...)
	}
	for name := range s.DependentSchemas {
		lookUp(name)
	}
	for name, dependency := range s.Dependencies {
		required, _ := dependency.([]string)
		lookUp(name)
		lookUp(required...)
	}
	return steps
}

func membersCost(s *node, v value.Value) (steps int) {
	perByte := 1
	for pattern := range s.PatternProperties {
		perByte += instructions(pattern)
	}
	for _, m := range v.Members() {
		steps += perCheck + len(m.Key.Str())*perByte
	}
	return steps
}

func instructions(pattern jsonschema.Regexp) int {
	sized, _ := pattern.(sizedRegexp)
	return sized.instructions
}
