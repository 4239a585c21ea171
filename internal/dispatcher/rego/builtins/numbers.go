package builtins

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"acsd/internal/value"
)

const (
	// maxNumberLength leaves room for the modulus in an RSA certificate.
	maxNumberLength = 4096
	// maxExponent is needed too, since OPA's arithmetic is exact and 1e999999 + 1 has a million digits.
	maxExponent = 1024
)

var errHugeNumber = limitf("a number is over the limit of %d characters or an exponent of %d", maxNumberLength, maxExponent)

// numberDigits returns about how long the number in s is without its exponent, and fails past the limits.
func numberDigits(s string) (int, error) {
	exponent := 0
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		digits := leading(strings.TrimLeft(s[i+1:], "+-"), "0123456789")
		exponent, _ = strconv.Atoi(digits) // out of range is the largest int
	}
	if len(s) > maxNumberLength || exponent > maxExponent {
		return 0, errHugeNumber
	}
	return len(s) + exponent, nil
}

// arithmetic applies op to two integers, and leaves to OPA whatever op cannot do exactly.
func arithmetic(op func(x, y int64) (int64, bool)) Func {
	return func(_ *Meter, args []value.Value) (value.Value, error) {
		x, xOK := args[0].Int64()
		y, yOK := args[1].Int64()
		if xOK && yOK {
			if z, exact := op(x, y); exact {
				return value.Int(z), nil
			}
		}
		return value.Value{}, errNotNative
	}
}

func add(x, y int64) (int64, bool)      { return x + y, (x+y > x) == (y > 0) }
func subtract(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }
func multiply(x, y int64) (int64, bool) { return x * y, narrow(x) && narrow(y) }
func narrow(x int64) bool               { return math.MinInt32 <= x && x <= math.MaxInt32 }

func divide(x, y int64) (int64, bool) {
	if x == 0 || y == 0 || !narrow(x) || x%y != 0 {
		return 0, false
	}
	return x / y, true
}

func remainder(x, y int64) (int64, bool) {
	if y == 0 {
		return 0, false
	}
	return x % y, true
}

// minus subtracts numbers or sets.
func minus(m *Meter, args []value.Value) (value.Value, error) {
	if args[0].Kind() == value.SetKind && args[1].Kind() == value.SetKind {
		return difference(m, args)
	}
	return arithmetic(subtract)(m, args)
}

// rounded is round, ceil and floor of an integer.
func rounded(_ *Meter, args []value.Value) (value.Value, error) {
	if x, ok := args[0].Int64(); ok && narrow(x) {
		return args[0], nil
	}
	return value.Value{}, errNotNative
}

func absolute(_ *Meter, args []value.Value) (value.Value, error) {
	if x, ok := args[0].Int64(); ok && narrow(x) {
		return value.Int(max(x, -x)), nil
	}
	return value.Value{}, errNotNative
}

func sum(m *Meter, args []value.Value) (value.Value, error) {
	m.tick(args[0].Len())
	var total int64
	for _, v := range args[0].Items() {
		x, ok := v.Int64()
		if ok {
			total, ok = add(total, x)
		}
		if !ok {
			return m.aggregate("sum", args[0])
		}
	}
	return value.Int(total), nil
}

func product(m *Meter, args []value.Value) (value.Value, error) {
	return m.aggregate("product", args[0])
}

// aggregate gives OPA an array even for a set, in which fractions would collide.
func (m *Meter) aggregate(name string, numbers value.Value) (value.Value, error) {
	return m.adapt(name, value.Array(numbers.Items()...))
}

// guardProduct bounds every partial product, whatever the order of the factors.
func guardProduct(m *Meter, args []value.Value) error {
	digits := 0.0
	for _, v := range args[0].Items() {
		if x := math.Abs(v.Float64()); x != 0 {
			digits += min(math.Abs(math.Log10(x)), 2*maxExponent)
		} else if strings.ContainsAny(v.Text(), "123456789") {
			digits += 2 * maxExponent // too small for a double
		}
		if digits > 8*maxExponent {
			return errHugeNumber
		}
	}
	return m.Work(args[0].Len())
}

func guardShift(_ *Meter, args []value.Value) error {
	if args[1].Float64() > 4*maxNumberLength { // a digit is under four bits
		return errHugeNumber
	}
	return nil
}

// numberRange is numbers.range and numbers.range_step.
func numberRange(m *Meter, args []value.Value) (value.Value, error) {
	bounds := [3]int64{2: 1}
	for i, arg := range args {
		var ok bool
		if bounds[i], ok = arg.Int64(); !ok || !narrow(bounds[i]) {
			return value.Value{}, bigRange(m, args)
		}
	}
	from, to, step := bounds[0], bounds[1], bounds[2]
	if step <= 0 {
		return value.Value{}, errNotNative
	}
	if from > to {
		step = -step
	}
	items, err := m.slots(int((to-from)/step + 1))
	for i := range cap(items) {
		items = append(items, value.Int(from+int64(i)*step))
	}
	return value.Array(items...), err
}

// bigRange leaves a range to OPA if it fits the budget.
func bigRange(m *Meter, args []value.Value) error {
	size, err := m.weigh(args...)
	if err != nil {
		return err
	}
	bounds := [3]*big.Rat{2: big.NewRat(1, 1)}
	for i, arg := range args {
		bounds[i], _ = new(big.Rat).SetString(arg.Text())
	}
	if from, to, step := bounds[0], bounds[1], bounds[2]; step.Sign() > 0 {
		length, _ := to.Quo(to.Sub(to, from), step).Float64()
		if err := m.borrow(int(min(math.Abs(length), math.MaxInt32)), termSize+textExpansion*size.bytes); err != nil {
			return err
		}
	}
	return errNotNative
}

// toNumber respells what OPA would keep as written, such as "+5", "007" and ".5", since that is not JSON.
func toNumber(_ *Meter, args []value.Value) (value.Value, error) {
	switch args[0].Kind() {
	case value.NumberKind:
		return args[0], nil
	case value.StringKind:
	default:
		return value.Value{}, errNotNative
	}
	s := args[0].Str()
	if f, err := strconv.ParseFloat(s, 64); err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return value.Value{}, failf("the string is not a number")
	}
	if strings.ContainsAny(s, "xX_") {
		return value.Value{}, haltf("the string is not a decimal number")
	}
	if _, err := numberDigits(s); err != nil {
		return value.Value{}, err
	}
	return value.Number(respell(s)), nil
}

func respell(s string) string {
	sign := ""
	if s[0] == '-' {
		sign = "-"
	}
	s = strings.TrimLeft(strings.TrimLeft(s, "+-"), "0")
	if s == "" || s[0] < '0' || s[0] > '9' {
		s = "0" + s
	}
	if whole, rest, point := strings.Cut(s, "."); point && (rest == "" || rest[0] > '9') {
		s = whole + rest
	}
	return sign + s
}

// guardUnits bounds the number before a unit. OPA drops quotes, wherever they are.
func guardUnits(m *Meter, args []value.Value) error {
	m.scan(args[0].Len())
	_, err := numberDigits(strings.ReplaceAll(args[0].Str(), `"`, ""))
	return err
}
