package value

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Number returns the number that s spells, which must be decimal and
// well-formed. Like OPA it keeps the spelling, so 1.50 prints as 1.50.
func Number(s string) Value {
	if n, ok := smallInt(s); ok {
		return Int(n)
	}
	return text(s, estimated(NumberKind, len(s), 0))
}

// Float returns f, which must be finite, spelled as in the canonical form.
func Float(f float64) Value {
	var s string
	if abs := math.Abs(f); abs == 0 || 1e-5 <= abs && abs < 1e16 {
		if s = strconv.FormatFloat(f, 'f', -1, 64); !strings.Contains(s, ".") {
			s += ".0"
		}
	} else {
		s = strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1)
	}
	return text(s, measured(NumberKind, len(s), 0))
}

// Int64 returns a number that is spelled as an integer and fits. It is false for 1.0.
func (v Value) Int64() (int64, bool) { return v.n, v.Kind() == NumberKind && v.data == nil }

// Float64 returns the double nearest to a number.
func (v Value) Float64() float64 {
	if n, ok := v.Int64(); ok {
		return float64(n)
	}
	f, _ := strconv.ParseFloat(v.Text(), 64) // out of range is an infinity, which still orders
	return f
}

// Text returns the spelling of a number.
func (v Value) Text() string {
	switch {
	case v.Kind() != NumberKind:
		return ""
	case v.data == nil:
		return strconv.FormatInt(v.n, 10)
	default:
		return v.bytes()
	}
}

var errNumberRange = errors.New("a number is beyond the range of a double")

// canonicalNumber respells a JSON number. Integers keep every digit, so that
// two actions cannot share an identity. The rest are doubles.
func canonicalNumber(s string) (Value, error) {
	if n, ok := smallInt(s); ok {
		return Value{n: n, shape: measured(NumberKind, len(s), 0)}, nil
	}
	if s != "-0" && !strings.ContainsAny(s, ".eE") {
		return text(s, measured(NumberKind, len(s), 0)), nil
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return Value{}, errNumberRange
	}
	return Float(f), nil
}

// smallInt reads s if it is an int64 that would print back as s.
func smallInt(s string) (int64, bool) {
	digits := strings.TrimPrefix(s, "-")
	if digits == "" || len(digits) > 19 || digits[0] == '0' && s != "0" {
		return 0, false
	}
	var n int64 // negative, since that reaches one further
	for i := range len(digits) {
		digit := int64(digits[i] - '0')
		if digit > 9 || n < (math.MinInt64+digit)/10 {
			return 0, false
		}
		n = 10*n - digit
	}
	if len(digits) < len(s) {
		return n, true
	}
	return -n, n != math.MinInt64
}

// compareNumbers is exact. Rounding to doubles keeps order, so only numbers
// that round to the same double need more.
func compareNumbers(a, b Value) int {
	if a.data == nil && b.data == nil {
		return cmp.Compare(a.n, b.n)
	}
	if order := cmp.Compare(a.Float64(), b.Float64()); order != 0 {
		return order
	}
	s, t := a.Text(), b.Text()
	if s == t {
		return 0
	}
	x, xOK := new(big.Rat).SetString(s)
	y, yOK := new(big.Rat).SetString(t)
	if !xOK || !yOK {
		panic("value: the exponent of a number is too large to compare")
	}
	return x.Cmp(y)
}
