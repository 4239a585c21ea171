package acsd

import (
	"bytes"
	"encoding/json"
)

// encode keeps the digits and the duplicate keys of a [json.RawMessage], for the server to judge.
func encode(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// freeze returns v as JSON that nobody else holds. Raw JSON is only copied, since sending it validates it.
func freeze(v any) (json.RawMessage, error) {
	if raw, ok := v.(json.RawMessage); ok && raw != nil {
		return bytes.Clone(bytes.Trim(raw, " \t\r\n")), nil
	}
	return encode(v)
}

// object holds the members of a JSON object, as slices of its text.
type object map[string]json.RawMessage

// split returns the members of valid JSON, or nil if it is not an object. The answer to a transform holds
// the target four times, and [json.Unmarshal] would validate and copy all of it again at each level.
func split(valid []byte) object {
	if valid = bytes.TrimSpace(valid); !bytes.HasPrefix(valid, []byte("{")) {
		return nil
	}
	members, depth := object{}, 0
	start, colon := 1, 0 // of the member being read
	for i := 0; i < len(valid); i++ {
		switch valid[i] {
		case '"':
			for i++; i < len(valid) && valid[i] != '"'; i++ {
				if valid[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case ':':
			if depth == 1 {
				colon = i
			}
		case ',', '}', ']':
			var name string
			if depth == 1 && colon > start && json.Unmarshal(valid[start:colon], &name) == nil {
				member := bytes.TrimSpace(valid[colon+1 : i])
				members[name], start = member[:len(member):len(member)], i+1
			}
			if valid[i] != ',' {
				depth--
			}
		}
	}
	return members
}

// read decodes the named members that are present, and reports whether each fits its destination.
func (o object) read(into map[string]any) bool {
	for name, destination := range into {
		if o[name] != nil && json.Unmarshal(o[name], destination) != nil {
			return false
		}
	}
	return true
}
