package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"acsd/internal/value"
)

const (
	mostDescribed = 5
	mostSteps     = 10 // of the way to a field
)

// fieldName is what a key must look like to be named in a message. Any other may be data, such as an address.
var fieldName = regexp.MustCompile(`^[a-z][a-zA-Z_-]{0,31}[0-9]?$`)

// describe words a failure itself, since the validator's own messages quote the value.
func describe(what string, v value.Value, failure *jsonschema.ValidationError) string {
	faults := faults(nil, what, v, failure)
	slices.Sort(faults) // the validator walks maps, and a verdict must not vary
	faults = slices.Compact(faults)
	if len(faults) > mostDescribed {
		faults = append(faults[:mostDescribed], fmt.Sprintf("and %d more", len(faults)-mostDescribed))
	}
	return strings.Join(faults, "; ")
}

func faults(found []string, what string, v value.Value, failure *jsonschema.ValidationError) []string {
	place := func() string { return locate(what, v, failure.InstanceLocation) }
	each := func(names []string, fault string) []string {
		for _, name := range names {
			found = append(found, fmt.Sprintf("%s.%.100s%s", place(), name, fault))
		}
		return found
	}
	switch k := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			found = faults(found, what, v, cause)
		}
		return found
	case *kind.Required:
		return each(k.Missing, " is required")
	case *kind.DependentRequired:
		return each(k.Missing, fmt.Sprintf(" is required with %.100s", k.Prop))
	case *kind.AdditionalProperties:
		for i, name := range k.Properties {
			k.Properties[i] = shown(name)
		}
		return each(k.Properties, " is not allowed (additionalProperties)")
	default:
		return append(found, place()+" "+constraint(k))
	}
}

func locate(place string, v value.Value, location []string) string {
	if len(location) > mostSteps {
		return locate(place, v, location[:mostSteps]) + "…"
	}
	for _, step := range location {
		if i, err := strconv.Atoi(step); err == nil && v.Kind() == value.ArrayKind {
			place, v = place+"["+step+"]", v.Lookup(value.Int(int64(i)))
		} else {
			place, v = place+"."+shown(step), v.Get(step)
		}
	}
	return place
}

func shown(key string) string {
	if fieldName.MatchString(key) {
		return key
	}
	return "*"
}

func constraint(failed jsonschema.ErrorKind) string {
	var want any
	switch k := failed.(type) {
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Not:
		return "fails not"
	case *kind.Type:
		return "must be of type " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *choice:
		return k.fault
	case *kind.Format:
		want = k.Want
	case *kind.Pattern:
		return "fails pattern: " + k.Want
	case *kind.Minimum:
		want = decimal(k.Want)
	case *kind.Maximum:
		want = decimal(k.Want)
	case *kind.ExclusiveMinimum:
		want = decimal(k.Want)
	case *kind.ExclusiveMaximum:
		want = decimal(k.Want)
	case *kind.MultipleOf:
		want = decimal(k.Want)
	case *kind.MinLength:
		want = k.Want
	case *kind.MaxLength:
		want = k.Want
	case *kind.MinItems:
		want = k.Want
	case *kind.MaxItems:
		want = k.Want
	}
	keyword := "its schema"
	if path := failed.KeywordPath(); len(path) > 0 {
		keyword = path[0]
	}
	if text, err := json.Marshal(want); want != nil && err == nil {
		return fmt.Sprintf("fails %s: %.200s", keyword, text)
	}
	return "fails " + keyword
}

func decimal(r *big.Rat) json.Number {
	digits, _ := r.FloatPrec()
	return json.Number(r.FloatString(digits))
}
