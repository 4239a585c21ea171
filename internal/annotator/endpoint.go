package annotator

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"acsd/internal/value"
)

// withheld is the members that an endpoint is not sent, along with those that start with aws_.
var withheld = []string{
	"type", "from", "input_from", "endpoint", "url", "timeout_ms", "api_key", "api_key_env", "api_key_header", "headers", "provider_config",
}

// endpoint posts the text with the annotator's host-defined members, and takes any object as the annotation.
func (c config) endpoint() mapping {
	c.Known("from")
	fields := object{}
	for _, member := range slices.Concat(c.Definition.Members(), c.Binding.Members()) {
		if name := member.Key.Str(); !slices.Contains(withheld, name) && !strings.HasPrefix(name, "aws_") {
			fields[name] = member.Value
		}
	}
	return mapping{
		address:   c.Need("endpoint", "url"),
		authorize: c.Key(c.Secret("api_key", ""), ""),
		request:   func(text string) object { return object{"input": text, "fields": fields} },
		read: func(response value.Value) (value.Value, error) {
			if response.Kind() != value.ObjectKind {
				return value.Value{}, errors.New("the response is not a JSON object")
			}
			return response, nil
		},
	}
}

// plainClassifier posts the text to the operator's own classifier, and takes the answer or one member of it.
func (c config) plainClassifier() mapping {
	input, output := cmp.Or(c.Text("input_field"), "input"), c.Text("response_field")
	return mapping{
		address:   c.Need("url", "endpoint", "base_url"),
		authorize: c.Key(c.Secret("api_key", ""), ""),
		request:   func(text string) object { return object{input: text} },
		read: func(response value.Value) (value.Value, error) {
			if output == "" {
				return response, nil
			}
			if !response.Get(output).Defined() {
				return value.Value{}, lacks(output)
			}
			return response.Get(output), nil
		},
	}
}
