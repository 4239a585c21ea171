package schema

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"acsd/internal/value"
)

// Check returns nil if v is valid. Otherwise its error is [value.ErrLimit], or
// names the fields and constraints that fail, calling v what. It quotes no value.
func (s *Schema) Check(what string, v value.Value) error {
	w := walk{left: MaxChecks * perCheck}
	instance := w.instance(v, []*node{s.root})
	if w.left < 0 {
		return fmt.Errorf("checking %s against its schema is %w of %d checks", what, value.ErrLimit, MaxChecks)
	}
	err := s.root.Validate(instance)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(describe(what, v, failure))
	}
	return err
}

// walk converts a value for the validator while counting the steps ahead of it.
type walk struct{ left int }

// instance leaves out whatever no schema will look at, such as a long transcript.
func (w *walk) instance(v value.Value, applied []*node) any {
	whole := false
	for i := 0; i < len(applied) && w.left >= 0; i++ {
		s := applied[i]
		inPlace := appendSet(parts(s), s.If, s.Not)
		applied = append(applied, inPlace...)
		w.left -= cost(s, v) + len(inPlace)*perCheck
		if s.PropertyNames != nil {
			w.keys(v, s.PropertyNames)
		}
		if len(s.Extensions) > 0 || s.DynamicRef != nil || s.RecursiveRef != nil {
			whole = true
			w.count(v)
		}
	}
	if len(applied) == 0 || w.left < 0 {
		return nil
	}
	var instance any
	switch v.Kind() {
	case value.ObjectKind:
		instance = w.object(v, applied)
	case value.ArrayKind:
		instance = w.array(v, applied)
	default:
		return plain(v)
	}
	if whole && w.left >= 0 {
		return plain(v)
	}
	return instance
}

func (w *walk) object(v value.Value, applied []*node) any {
	object := make(map[string]any, v.Len())
	var children []*node
	for _, m := range v.Members() {
		children = children[:0]
		for _, s := range applied {
			children = memberSchemas(children, s, m.Key.Str())
		}
		if object[m.Key.Str()] = w.instance(m.Value, children); w.left < 0 {
			return nil
		}
	}
	return object
}

func (w *walk) array(v value.Value, applied []*node) any {
	var children []*node
	for _, s := range applied {
		children = appendSet(itemSchemas(children, s), s.Contains)
	}
	array := make([]any, v.Len())
	for i, item := range v.Items() {
		array[i] = w.instance(item, children)
	}
	return array
}

// keys counts the work of checking each key of v.
func (w *walk) keys(v value.Value, names *node) {
	for _, m := range v.Members() {
		w.instance(m.Key, []*node{names})
	}
}

// count counts the work of reading all of v.
func (w *walk) count(v value.Value) {
	if w.left -= perCheck + len(v.Str()); w.left < 0 {
		return
	}
	for _, item := range v.Items() {
		w.count(item)
	}
	for _, m := range v.Members() {
		w.left -= len(m.Key.Str())
		w.count(m.Value)
	}
}

// plain returns v as encoding/json would decode it, with exact numbers.
func plain(v value.Value) any {
	switch v.Kind() {
	case value.BoolKind:
		return v.True()
	case value.NumberKind:
		return json.Number(v.Text())
	case value.StringKind:
		return v.Str()
	case value.ArrayKind:
		array := make([]any, v.Len())
		for i, item := range v.Items() {
			array[i] = plain(item)
		}
		return array
	case value.ObjectKind:
		object := make(map[string]any, v.Len())
		for _, m := range v.Members() {
			object[m.Key.Str()] = plain(m.Value)
		}
		return object
	default:
		return nil
	}
}
