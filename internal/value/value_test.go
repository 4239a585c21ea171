package value_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"acsd/internal/value"
)

func digest(form string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(form))) }

func TestCompareIsRegosOrder(t *testing.T) {
	ascending := parse(t, `[null, false, true, -1e300, -1, 0.5, 1, 9007199254740992.0, 9007199254740993, 99999999999999999998,
		99999999999999999999, "", "A", "a", "aa", "é", [], [0], [0, 0], [1], {}, {"a": 1}, {"a": 1, "b": 0}, {"a": 2}, {"b": 0}]`).Items()
	ascending = append(ascending, value.Set(), value.Set(value.Int(1)), value.Set(value.Int(2), value.Int(1)))
	for i, a := range ascending {
		for j, b := range ascending {
			if value.Compare(a, b) != cmp.Compare(i, j) || value.Equal(a, b) != (i == j) {
				t.Errorf("%s and %s are out of order", a, b)
			}
		}
	}
	if !value.Equal(parse(t, `[1, {"a": 0}]`), parse(t, `[1.0, {"a": -0.0}]`)) {
		t.Error("the spelling of a number matters")
	}
}

func TestCollectionsSortAndDropDuplicates(t *testing.T) {
	set := value.Set(value.String("b"), value.Int(1), value.Number("1.0"), value.String("a"), value.String("b"))
	object := value.Object(value.Field("b", value.Int(1)), value.Field("a", value.Int(2)), value.Field("b", value.Int(3)))
	changed := object.With(value.String("a"), value.Null()).With(value.String("aa"), value.Bool(true))
	if got := value.Array(set, object, changed).String(); got != `[[1,"a","b"],{"a":2,"b":3},{"a":null,"aa":true,"b":3}]` {
		t.Error(got)
	}
}

func TestLookup(t *testing.T) {
	array := parse(t, `["a", "b"]`)
	for index, want := range map[string]string{"0": "a", "-0.0": "a", "1": "b", "1.00": "b", "1.5": "", "1e0": "", "2": "", "-1": ""} {
		if got := array.Lookup(value.Number(index)).Str(); got != want {
			t.Errorf("element %s is %q, want %q", index, got, want)
		}
	}
	for size := range 40 { // small and large objects are searched differently
		members := []value.Member{{Key: value.Int(7), Value: value.Int(-1)}, {Key: value.Array(value.Null()), Value: value.Int(-2)}}
		for i := range size {
			members = append(members, value.Field(strings.Repeat("k", i%3)+fmt.Sprint(i), value.Int(int64(i))))
		}
		object := value.Object(members...)
		for _, m := range object.Members() {
			if !value.Equal(object.Lookup(m.Key), m.Value) {
				t.Errorf("%s is missing from %s", m.Key, object)
			}
		}
		if object.Get("").Defined() || object.Get("k").Defined() || object.Get("z").Defined() || object.Lookup(value.Int(8)).Defined() {
			t.Errorf("%s has a member too many", object)
		}
	}
}

func TestWrongKindsAreEmpty(t *testing.T) {
	for _, v := range []value.Value{{}, value.Null(), value.Bool(false), value.Int(1)} {
		if v.Str() != "" || v.Items() != nil || v.Members() != nil || v.Len() != 0 || v.True() || v.Get("a").Defined() {
			t.Errorf("%s has content", v)
		}
	}
}

func TestToJSON(t *testing.T) {
	made := value.Object(
		value.Member{Key: value.Int(1), Value: value.Set(value.Number("1.50"), value.String("\xff\n"))},
		value.Member{Key: value.Array(value.String("k")), Value: value.Number("1e2")},
	)
	const want = `{"1":[1.5,"` + "\uFFFD" + `\n"],"[\"k\"]":100.0}`
	if got, err := value.ToJSON(made, len(want)); err != nil || got.String() != want || got.Size() != len(want) {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := value.ToJSON(made, len(want)-1); !errors.Is(err, value.ErrLimit) {
		t.Errorf("one byte over the limit gave %v", err)
	}
	if _, err := value.ToJSON(made.With(value.String("1"), value.Null()), math.MaxInt); err == nil {
		t.Error(`the keys 1 and "1" were merged`)
	}
}

func TestSharedPartsCountEachTime(t *testing.T) {
	for _, v := range []value.Value{value.Null(), value.Set()} { // measured and not
		for depth := v.Depth() + 1; depth <= 60; depth++ {
			if v = value.Array(v, v); v.Depth() != depth || v.Size() < min(1<<depth, math.MaxInt32) {
				t.Fatalf("at depth %d, got depth %d and size %d", depth, v.Depth(), v.Size())
			}
		}
		if _, err := value.ToJSON(v, 1<<16); !errors.Is(err, value.ErrLimit) {
			t.Errorf("got %v", err)
		}
	}
}

// TestIdentityHashesTheCanonicalForm crosses every size at which the encoder changes its way, with a part held twice.
func TestIdentityHashesTheCanonicalForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "plain text", "é", "\n", `"`, `\`, "\x01", "😀"}
	for size := 1; size < 1<<20; size += 1 + size/3 {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted, _ := json.Marshal(text.String())
		other := `"` + strings.Repeat("x", len(quoted)-2) + `"`
		want := fmt.Sprintf(`[{"t":%s},{"t":%s},[{"t":%[1]s}],%[1]s]`, quoted, other)
		for _, s := range []value.Value{parse(t, string(quoted)), value.String(text.String())} {
			part := value.Object(value.Field("t", s))
			v := value.Array(part, value.Object(value.Field("t", parse(t, other))), value.Array(part), s)
			if string(value.AppendJSON([]byte("> "), v)) != "> "+want || value.Identity(v) != digest(want) {
				t.Fatalf("wrong at size %d", size)
			}
		}
	}
}
