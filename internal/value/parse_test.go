package value_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"acsd/internal/value"
)

func parse(t testing.TB, text string) value.Value {
	t.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return v
}

var canonical = map[string]string{
	` { "b" : [ 1 , true , null ] ,` + "\r\n\t" + `"a" : { } } `: `{"a":{},"b":[1,true,null]}`,
	`{"é":1,"z":2,"😀":3,"\uffff":4,"":5}`:                        "{\"\":5,\"z\":2,\"é\":1,\"\uffff\":4,\"😀\":3}",
	`"\u0041\/\u00e9\ud83d\ude00\u007f\u2028<"`:                  "\"A/é😀\x7f\u2028<\"",
	`"\"\\\b\f\n\r\t\u0000\u001F\u000a"`:                         `"\"\\\b\f\n\r\t\u0000\u001f\n"`,
	`[0,-0,-0.0,1.0,1.50,1e2,0.00001,0.000001,1e16,1E+15]`:       `[0,-0.0,-0.0,1.0,1.5,100.0,0.00001,1e-6,1e+16,1000000000000000.0]`,
	`[9223372036854775807,-9223372036854775808]`:                 `[9223372036854775807,-9223372036854775808]`,
	`[9223372036854775808,123456789012345678901234567890]`:       `[9223372036854775808,123456789012345678901234567890]`,
	`[22.00000000000000000001,1e-400]`:                           `[22.0,0.0]`,
}

func TestParseGivesTheCanonicalForm(t *testing.T) {
	for text, want := range canonical {
		if v := parse(t, text); v.String() != want || v.Size() != len(want) {
			t.Errorf("%s gave %s of size %d, want %s", text, v, v.Size(), want)
		}
	}
}

var malformed = map[string]string{
	``: "ends early", `[1,`: "ends early", `"a`: "ends early", `"a\`: "ends early",
	`[1,]`: "a JSON value", `01`: "data follows", `1.`: "ends early", `+1`: "a JSON value", `nul`: "a JSON value", `{1:2}`: "a quoted key",
	`{"a" 1}`: "a colon", `[1 2]`: "a comma or ]", `{} {}`: "data follows", "1\x00": "data follows", `1e999`: "range of a double",
	`{"secret":1,"s\u0065cret":2}`: "duplicate key", "\"secret\xff\"": "invalid UTF-8", "\"secret\\n\xc3\"": "invalid UTF-8",
	`"\ud800"`: "surrogate", `"\udc00\ud800"`: "surrogate", `"\x"`: "valid escape", `"\u+123"`: "valid escape", "\"a\nb\"": "to be escaped",
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range malformed {
		_, err := value.Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || errors.Is(err, value.ErrLimit) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	for name, limit := range map[string]struct {
		most     int
		document func(n int) string
	}{
		"depth":  {value.MaxDepth + 4, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }},
		"number": {value.MaxNumberLength, func(n int) string { return strings.Repeat("9", n) }},
		"values": {value.MaxValues, func(n int) string { return "[" + strings.Repeat("0,", n-2) + "0]" }},
	} {
		parse(t, limit.document(limit.most))
		if _, err := value.Parse([]byte(limit.document(limit.most + 1))); !errors.Is(err, value.ErrLimit) {
			t.Errorf("%s past its limit gave %v", name, err)
		}
	}
}

func TestDocumentsShareNoMemory(t *testing.T) {
	const text = `{"a":["x\ny",{"b":[1,2]}]}`
	first := parse(t, text)
	_, _ = value.Parse([]byte(`{"c":["p\nq",{"d":[3,`))
	if second := parse(t, `{"e":["r\ns",{"f":[5,6]}]}`); first.String() != text || second.Get("e").Len() != 2 {
		t.Errorf("got %s and %s", first, second)
	}
}

// FuzzParse holds Parse to jsontext, which is as strict, and its values to encoding/json's.
func FuzzParse(f *testing.F) {
	for _, table := range []map[string]string{canonical, malformed} {
		for text := range table {
			f.Add([]byte(text))
		}
	}
	f.Add([]byte(`{"m":0,"l":0,"k":0,"j":0,"i":0,"h":0,"g":0,"f":0,"e":0,"d":0,"c":0,"b":0,"a":"a long string, \"quoted\", with a café\n in it"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := value.Parse(text)
		if err != nil && (errors.Is(err, value.ErrLimit) || strings.Contains(err.Error(), "range of a double")) {
			return
		}
		if valid := jsontext.Value(text).IsValid(); valid != (err == nil) {
			t.Fatalf("Parse gave %v, and jsontext %t", err, valid)
		} else if !valid {
			return
		}
		form := v.String()
		if !holds(v, decode(t, text)) || !holds(v, decode(t, []byte(form))) {
			t.Fatalf("misread as %s", form)
		}
		if again := parse(t, form).String(); again != form || v.Size() != len(form) || value.Identity(v) != digest(form) {
			t.Fatalf("%s has size %d and identity %s, and reads back as %s", form, v.Size(), value.Identity(v), again)
		}
	})
}

func decode(t *testing.T, text []byte) (plain any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&plain); err != nil {
		t.Fatal(err)
	}
	return plain
}

func holds(v value.Value, plain any) bool {
	switch plain := plain.(type) {
	case map[string]any:
		for key, member := range plain {
			if !holds(v.Get(key), member) {
				return false
			}
		}
		return v.Kind() == value.ObjectKind && v.Len() == len(plain)
	case []any:
		for i, item := range plain {
			if !holds(v.Lookup(value.Int(int64(i))), item) {
				return false
			}
		}
		return v.Kind() == value.ArrayKind && v.Len() == len(plain)
	case json.Number:
		if n, integer := new(big.Int).SetString(string(plain), 10); integer && plain != "-0" {
			return v.Text() == n.String()
		}
		f, _ := strconv.ParseFloat(string(plain), 64)
		return v.Kind() == value.NumberKind && v.Float64() == f
	case string:
		return v.Kind() == value.StringKind && v.Str() == plain
	case bool:
		return v.Kind() == value.BoolKind && v.True() == plain
	default:
		return v.Kind() == value.NullKind
	}
}
