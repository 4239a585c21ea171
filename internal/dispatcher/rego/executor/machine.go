package executor

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// register is a place for one value. Rego has no recursion, so every local of
// every function has a register to itself and there is no call stack.
type register int32

const (
	inputRegister register = iota
	never                  // is always undefined
)

// step is one compiled statement. It reports whether the block may go on.
type step func(*machine) bool

// machine is the state of one evaluation.
type machine struct {
	registers []value.Value
	dirty     []byte // for each page of registers, 1 if it was written
	builders  []builder
	sortings  []sorting
	args      []value.Value // of the builtin being called
	selected  []int         // a stack of the rule bodies that indexes have picked
	meter     builtins.Meter
	lenient   bool
	swallowed func()
}

const page = 8

func (m *machine) set(r register, v value.Value) {
	m.registers[r] = v
	m.dirty[uint32(r)/page] = 1 //nolint:gosec // never negative
}

// bind sets r, and reports whether v is defined.
func (m *machine) bind(r register, v value.Value) bool {
	m.set(r, v)
	return v.Defined()
}

func (m *machine) has(r register) bool { return m.registers[r].Defined() }

// wipe forgets the request, at a cost that follows what ran and not the size of the policy.
func (m *machine) wipe(blank []value.Value) {
	for i := 0; ; i++ {
		clean := bytes.IndexByte(m.dirty[i:], 1)
		if i += clean; clean < 0 {
			break
		}
		m.dirty[i] = 0
		copy(m.registers[i*page:], blank[i*page:min((i+1)*page, len(blank))])
	}
	clear(m.sortings)
	clear(m.args[:cap(m.args)])
	m.meter = builtins.Meter{}
}

func (m *machine) run(block []step) bool {
	for _, s := range block {
		if !s(m) {
			return false
		}
	}
	return true
}

// abort carries an error up to [machine.try], so that no step has to check for one.
type abort struct{ err error }

func (m *machine) try(work func()) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case abort:
			err = stop.err
		default: // what it says could quote the snapshot, and at load nothing else would catch it
			err = errors.New("the evaluation panicked")
		}
	}()
	work()
	return nil
}

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// position is a place in a policy.
type position struct {
	file string
	line int
}

func (p position) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

func (p position) fail(message string) {
	check(verdict.PolicyInvocationFailed.Errorf("%v: %s", p, message))
}

// refused ends the evaluation with a builtin's error, unless it is one to swallow.
func (m *machine) refused(at position, err error) {
	if failure, ok := errors.AsType[*builtins.Error](err); ok {
		if !m.lenient {
			at.fail(failure.Message)
		}
		if m.swallowed != nil {
			m.swallowed()
		}
		return
	}
	if known, ok := errors.AsType[*verdict.Error](err); ok {
		err = known.Reason.Errorf("%v: %w", at, known)
	}
	check(err)
}

func (m *machine) work(units int) { check(m.meter.Work(units)) }

// valueBytes is the memory of one [value.Value].
const valueBytes = 24

func (m *machine) allocate(values int) { check(m.meter.Charge(values * valueBytes)) }

// A value can hold one part many times over, so the memory budget does not bound a walk of it. These do.
const (
	maxSize  = 1 << 30
	maxDepth = 1000
)

func bounded(v value.Value) value.Value {
	if v.Size() > maxSize || v.Depth() > maxDepth {
		check(verdict.ResourceLimitExceeded.Errorf(
			"the policy made a value that is over %d GiB as JSON or nests over %d levels", maxSize>>30, maxDepth))
	}
	return v
}

// Values up to small bytes compare within the unit of work of their statement.
const small = 128

func (m *machine) compare(a, b value.Value) int {
	if a.Size() <= small {
		m.work(1)
		return value.Compare(a, b)
	}
	order := m.meter.Compare(a, b)
	m.work(0) // which fails if the comparison was cut short
	return order
}

func (m *machine) equal(a, b value.Value) bool {
	if a.Size() <= small {
		return value.Equal(a, b)
	}
	return a.Len() == b.Len() && m.compare(a, b) == 0
}

// lookup is [value.Value.Lookup], metered.
func (m *machine) lookup(in, key value.Value) value.Value {
	switch {
	case key.Size() <= small:
		return in.Lookup(key)
	case in.Kind() == value.SetKind:
		if i, found := slices.BinarySearchFunc(in.Items(), key, m.compare); found {
			return in.Items()[i]
		}
	case in.Kind() == value.ObjectKind:
		byKey := func(member value.Member, key value.Value) int { return m.compare(member.Key, key) }
		if i, found := slices.BinarySearchFunc(in.Members(), key, byKey); found {
			return in.Members()[i].Value
		}
	}
	return value.Value{}
}
