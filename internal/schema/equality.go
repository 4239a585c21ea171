package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// replaceEquality has const, enum and uniqueItems take time in proportion to the value. The validator's own
// search an enum in turn, and hash items so weakly that arrays which differ only in their signs all collide.
func replaceEquality(s *node) {
	if s.Const != nil {
		s.Extensions = append(s.Extensions, newChoice(&kind.Const{}, *s.Const, *s.Const))
	}
	if s.Enum != nil {
		s.Extensions = append(s.Extensions, newChoice(&kind.Enum{}, s.Enum.Values, s.Enum.Values...))
	}
	if s.UniqueItems {
		s.Extensions = append(s.Extensions, unique{})
	}
	s.Const, s.Enum, s.UniqueItems = nil, nil, false
}

// choice is a const or an enum. It is its own failure, worded once.
type choice struct {
	jsonschema.ErrorKind
	keys  map[string]bool
	fault string
}

func newChoice(keyword jsonschema.ErrorKind, written any, values ...any) *choice {
	text, _ := json.Marshal(written) // it was read from JSON
	c := &choice{keyword, map[string]bool{}, fmt.Sprintf("fails %s: %.200s", keyword.KeywordPath()[0], text)}
	for _, v := range values {
		c.keys[string(appendKey(nil, v))] = true
	}
	return c
}

func (c *choice) Validate(ctx *jsonschema.ValidatorContext, v any) {
	if !c.keys[string(appendKey(nil, v))] {
		ctx.AddError(c)
	}
}

type unique struct{}

func (unique) Validate(ctx *jsonschema.ValidatorContext, v any) {
	items, _ := v.([]any)
	seen := map[string]bool{}
	for _, item := range items {
		seen[string(appendKey(nil, item))] = true
	}
	if len(seen) < len(items) {
		ctx.AddError(&kind.UniqueItems{})
	}
}

// appendKey appends bytes that two values share only if JSON Schema calls them equal, as it does 1 and 1.0.
func appendKey(key []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		key = append(append(strconv.AppendInt(append(key, '"'), int64(len(v)), 10), ':'), v...)
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(v)) // it was read from JSON
		key = append(key, exact.RatString()...)
	case []any:
		key = append(key, '[')
		for _, item := range v {
			key = appendKey(key, item)
		}
	case map[string]any:
		key = append(key, '{')
		for _, name := range slices.Sorted(maps.Keys(v)) {
			key = appendKey(appendKey(key, name), v[name])
		}
	default:
		key = fmt.Append(key, v)
	}
	return append(key, ';')
}
