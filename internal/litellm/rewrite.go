package litellm

import (
	"slices"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// rewrite returns LiteLLM's texts with the changes between two snapshots made
// to them, or nil if there are none. A change that no text can carry is an error.
func rewrite(texts []value.Value, before, after value.Value) ([]value.Value, error) {
	var was, is []value.Value
	if !value.Equal(blank(before, &was), blank(after, &is)) {
		return nil, verdict.TransformInvalid.Errorf("the transform changes more than the text of messages, which LiteLLM cannot do")
	}
	if slices.EqualFunc(was, is, value.Equal) {
		return nil, nil
	}

	// Some routes show a text without offering to replace it, such as Anthropic's system prompt.
	// The nth copy of a text is LiteLLM's nth only if LiteLLM offers every copy.
	places := make(map[string][]int, len(texts))
	for i, text := range texts {
		places[text.Str()] = append(places[text.Str()], i)
	}
	copies, seen, rewritten := count(was), map[string]int{}, slices.Clone(texts)
	for i, old := range was {
		if text := old.Str(); len(places[text]) == copies[text] {
			rewritten[places[text][seen[text]]] = is[i]
			seen[text]++
		} else if text != is[i].Str() {
			return nil, verdict.TransformInvalid.Errorf("the transform changes a text that LiteLLM cannot replace on this route")
		}
	}
	return rewritten, nil
}

func count(texts []value.Value) map[string]int {
	copies := make(map[string]int, len(texts))
	for _, text := range texts {
		copies[text.Str()]++
	}
	return copies
}

// blank returns a snapshot with the texts of its messages emptied, and appends them to texts in order.
func blank(snapshot value.Value, texts *[]value.Value) value.Value {
	if snapshot.Get("model_response").Defined() {
		return edit(snapshot, func(choices value.Value) value.Value {
			return each(choices, func(choice value.Value) value.Value {
				return edit(choice, func(m value.Value) value.Value { return blankMessage(m, texts) }, "message")
			})
		}, "model_response", "choices")
	}
	return edit(snapshot, func(messages value.Value) value.Value { return blankMessages(messages, texts) }, "model_request", "messages")
}

func blankMessages(messages value.Value, texts *[]value.Value) value.Value {
	return each(messages, func(m value.Value) value.Value { return blankMessage(m, texts) })
}

// blankMessage finds texts where LiteLLM does: the content, or the text of each of its parts.
func blankMessage(m value.Value, texts *[]value.Value) value.Value {
	take := func(text value.Value) value.Value {
		if text.Kind() != value.StringKind {
			return text
		}
		*texts = append(*texts, text)
		return value.String("")
	}
	return edit(m, func(content value.Value) value.Value {
		return each(take(content), func(part value.Value) value.Value { return edit(part, take, "text") })
	}, "content")
}

// edit changes the value below the given keys, if there is one.
func edit(v value.Value, change func(value.Value) value.Value, keys ...string) value.Value {
	if len(keys) == 0 {
		return change(v)
	}
	if child := v.Get(keys[0]); child.Defined() {
		return v.With(value.String(keys[0]), edit(child, change, keys[1:]...))
	}
	return v
}

// each changes every item of v, if it is an array.
func each(v value.Value, change func(value.Value) value.Value) value.Value {
	if v.Kind() != value.ArrayKind {
		return v
	}
	items := make([]value.Value, v.Len())
	for i, item := range v.Items() {
		items[i] = change(item)
	}
	return value.Array(items...)
}
