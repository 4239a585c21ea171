package builtins

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

// maxDepth bounds the nesting of what is handed to or taken from code that recurses.
const maxDepth = 4 * value.MaxDepth

var errTooDeep = limitf("nesting is over the limit of %d levels", maxDepth)

// extent is the size of values once their shared structure is written out.
type extent struct {
	values, bytes int
	depth         int
	longest       int // elements in an array
	keyPairs      int // pairs of keys that share an object
	keyDepth      int // how far keys that are not strings nest in one another
}

// weigh measures values. It gives up once they would not fit the budget, however much of them is shared.
func (m *Meter) weigh(values ...value.Value) (extent, error) {
	s := scale{meter: m}
	err := s.addAll(values, 0)
	return s.extent, err
}

type scale struct {
	extent
	meter *Meter
	// hashed is set if the values will become OPA's, whose sets and objects are hash tables.
	hashed     bool
	withinKeys int
}

func (s *scale) addAll(values []value.Value, depth int) error {
	for _, v := range values {
		if err := s.add(v, depth); err != nil {
			return err
		}
	}
	return nil
}

func (s *scale) add(v value.Value, depth int) (err error) {
	s.values++
	s.depth = max(s.depth, depth)
	switch v.Kind() {
	case value.StringKind:
		s.bytes += v.Len()
	case value.NumberKind:
		err = s.addNumber(v)
	case value.ArrayKind, value.SetKind, value.ObjectKind:
		err = s.addCollection(v, depth+1)
	default:
	}
	if err == nil && s.values*valueSize+s.bytes > s.meter.left {
		return s.meter.exhausted()
	}
	return err
}

func (s *scale) addNumber(v value.Value) error {
	if _, small := v.Int64(); small {
		return nil
	}
	digits, err := numberDigits(v.Text())
	s.bytes += digits
	return err
}

func (s *scale) addCollection(v value.Value, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	if err := s.meter.Work(1 + v.Len()); err != nil {
		return err
	}
	if err := s.addAll(v.Items(), depth); err != nil {
		return err
	}
	for _, member := range v.Members() {
		s.keyPairs += v.Len() / 2
		if err := s.addKey(member.Key, depth); err != nil {
			return err
		}
		if err := s.add(member.Value, depth); err != nil {
			return err
		}
	}
	if v.Kind() == value.ArrayKind {
		s.longest = max(s.longest, v.Len())
	} else if s.hashed && v.Len() > 16 {
		return s.meter.afford(probes(v), probeSteps+keySize(v)/4)
	}
	return nil
}

func (s *scale) addKey(key value.Value, depth int) error {
	if key.Kind() != value.StringKind {
		s.withinKeys++
		s.keyDepth = max(s.keyDepth, s.withinKeys)
		defer func() { s.withinKeys-- }()
	}
	return s.add(key, depth)
}

// probeSteps is the least work of OPA passing over a key with the same hash.
const probeSteps = 16

// keySize returns the mean size of the keys of a set or an object that is not empty.
func keySize(v value.Value) (size int) {
	for key := range entries(v) {
		size += key.Size()
	}
	return size / v.Len()
}

// probes counts the collisions in OPA's table for a set or an object. Its hashes
// have no seed, all fractions between two integers share one, and it probes linearly.
func probes(v value.Value) (count int) {
	hashes := make([]int, 0, v.Len())
	for key := range entries(v) {
		if key.Kind() == value.StringKind {
			hashes = append(hashes, ast.String(key.Str()).Hash())
		} else {
			hashes = append(hashes, ToAST(key).Hash())
		}
	}
	slices.Sort(hashes)
	free := hashes[0]
	for _, hash := range hashes {
		free = max(free, hash)
		count += free - hash
		free++
	}
	return count
}
