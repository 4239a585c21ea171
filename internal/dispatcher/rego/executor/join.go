package executor

import (
	"slices"

	"acsd/internal/value"
)

// A loop such as `some order in orders; order.user == user.id` is quadratic
// inside another. Sorting the collection by the member that is compared lets
// it visit only the entries that match, in their usual order.

// trail is a value reached from a register by constant keys.
type trail struct {
	root register
	path *path // if the root is one
	keys []value.Value
}

func trailOf(f fact) trail {
	if f.trail != nil {
		return *f.trail
	}
	return trail{root: f.register, path: f.path}
}

func (t *trail) from(v value.Value) value.Value {
	for _, key := range t.keys {
		v = v.Lookup(key)
	}
	return v
}

// join is the equality that a loop requires, before it does anything that could end in an error.
type join struct {
	member trail // of each item
	wanted trail // from outside the loop
	sorted []posting
	slot   int // of the machine's sorting, unless the collection is constant and sorted at load
}

type posting struct {
	key      value.Value
	position int
}

// sorting is what an evaluation knows of the collection that a join last looped over.
type sorting struct {
	of     value.Value
	visits int
	sorted []posting
}

const (
	minJoined = 16 // entries
	minVisits = 4  // after which sorting is likely to pay
)

// noteJoin looks at a required equality for the innermost loop.
func (c *compiler) noteJoin(a, b fact) {
	l := c.joinable
	if l == nil || l.join != nil || a.known() || b.known() || a.pair != nil || b.pair != nil {
		return
	}
	member, wanted := trailOf(a), trailOf(b)
	if member.root == l.item && (wanted.path != nil || wanted.root < l.item-1) {
		l.join = &join{member: member, wanted: wanted}
	}
}

func (c *compiler) prepareJoin(j *join, over fact) {
	if j == nil || over.known() && c.folder.try(func() { j.sorted = j.sort(c.folder, over.constant, nil) }) == nil {
		return
	}
	j.slot = len(c.folder.sortings)
	c.folder.sortings = append(c.folder.sortings, sorting{})
}

func (j *join) sort(m *machine, over value.Value, spare []posting) []posting {
	if n := entries(over); spare == nil || n > cap(spare) {
		m.allocate(2 * n)
		spare = make([]posting, 0, n)
	}
	sorted := spare[:0]
	for i := range entries(over) {
		m.work(1)
		_, item := entry(over, i)
		if key := j.member.from(item); key.Defined() {
			sorted = append(sorted, posting{key, i})
		}
	}
	slices.SortFunc(sorted, func(a, b posting) int {
		if order := m.compare(a.key, b.key); order != 0 {
			return order
		}
		return a.position - b.position
	})
	return sorted
}

// matches returns the entries of over that meet the equality, if it is worth finding them so.
func (j *join) matches(m *machine, over value.Value) (found []posting, ok bool) {
	if j == nil || entries(over) < minJoined {
		return nil, false
	}
	sorted := j.sorted
	if sorted == nil {
		s := &m.sortings[j.slot]
		if !value.Identical(s.of, over) {
			s.of, s.visits = over, 0
		}
		if s.visits++; s.visits < minVisits {
			return nil, false
		} else if s.visits == minVisits {
			s.sorted = j.sort(m, over, s.sorted)
		}
		sorted = s.sorted
	}
	root := m.registers[j.wanted.root]
	if j.wanted.path != nil {
		root = j.wanted.path.resolve(m)
	}
	wanted := j.wanted.from(root)
	first, _ := slices.BinarySearchFunc(sorted, wanted, func(p posting, key value.Value) int { return m.compare(p.key, key) })
	count, _ := slices.BinarySearchFunc(sorted[first:], wanted, func(p posting, key value.Value) int {
		if m.equal(p.key, key) {
			return -1
		}
		return 1
	})
	return sorted[first : first+count], true
}
