package acsd

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

var (
	errOutside = errors.New("the transform changes a part of the snapshot that the host cannot change")
	errNoPlace = errors.New("the transform does not say where it belongs")
)

// Apply returns the step's subject as a transform leaves it. The manifest's policy target may be
// the subject, lie within it, or hold it. A transform that changes anything else, such as the
// name of the tool, is an error, and the action must not go ahead.
func (s Step) Apply(result Result) (json.RawMessage, error) {
	policyTarget := split(split(result.PolicyInput)["policy_target"])
	var text string
	if result.Transformed == nil || json.Unmarshal(policyTarget["path"], &text) != nil {
		return nil, errNoPlace
	}
	target, err := parsePath(text)
	if err != nil {
		return nil, err
	}
	shared := min(len(target), len(s.at))
	if !slices.EqualFunc(target[:shared], s.at[:shared], func(step any, key string) bool { return step == key }) {
		return nil, errOutside
	}
	if len(target) <= len(s.at) {
		return extract(s.at[shared:], policyTarget["value"], result.Transformed)
	}
	subject, err := freeze(s.subject)
	if err != nil {
		return nil, errNoPlace
	}
	return target[shared:].replace(subject, result.Transformed)
}

// path leads into a snapshot. A string selects a member and an int an element.
type path []any

var pathStep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.([^.\[\]]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\])`)
})

// parsePath reads a policy target such as $.tool_call.args["a.b"][0] (specification section 3.1).
func parsePath(text string) (path, error) {
	var p path
	rest, ok := bytes.CutPrefix([]byte(text), []byte("$"))
	if !ok {
		return nil, errNoPlace
	}
	for rest = bytes.TrimPrefix(rest, []byte("snap")); len(rest) > 0; {
		match := pathStep().FindSubmatch(rest)
		if match == nil {
			return nil, errNoPlace
		}
		var step any = string(match[1])
		var err error
		if match[2] != nil {
			step, err = strconv.Atoi(string(match[2]))
		} else if match[3] != nil {
			err = json.Unmarshal(match[3], &step)
		}
		if err != nil {
			return nil, errNoPlace
		}
		p, rest = append(p, step), rest[len(match[0]):]
	}
	return p, nil
}

// replace returns parent with the value at p replaced. It never adds a key or an element.
func (p path) replace(parent, with json.RawMessage) (_ json.RawMessage, err error) {
	if len(p) == 0 {
		return with, nil
	}
	members := split(parent)
	var items []json.RawMessage
	if key, ok := p[0].(string); ok && members[key] != nil {
		if members[key], err = p[1:].replace(members[key], with); err == nil {
			return encode(members)
		}
	} else if i, ok := p[0].(int); ok && json.Unmarshal(parent, &items) == nil && i < len(items) {
		if items[i], err = p[1:].replace(items[i], with); err == nil {
			return encode(items)
		}
	}
	return nil, errNoPlace
}

// extract returns the value below the keys in after, provided that nothing beside it differs from before.
// The server wrote both in one form, so equal values have equal bytes.
func extract(keys []string, before, after json.RawMessage) (json.RawMessage, error) {
	for _, key := range keys {
		was, is := split(before), split(after)
		if was[key] == nil || is[key] == nil {
			return nil, errOutside
		}
		before, after = was[key], is[key]
		was[key], is[key] = nil, nil
		if !maps.EqualFunc(was, is, slices.Equal) {
			return nil, errOutside
		}
	}
	return after, nil
}
