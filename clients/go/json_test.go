package acsd

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[{"a":1}]`, `"{"`, `null`, `{"":0}`, `{"a":1,"a":2}`, `{"a":"\`,
		` { "a\":" : [1, {"b": "},\\"}] , "\u0062" : {"c": null} } `,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := split(text)
		var want object
		if _ = json.Unmarshal(text, &want); json.Valid(text) && !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
