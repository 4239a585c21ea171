package value

// stack holds the entries of the collections being parsed, and hands each
// finished one a piece of a shared slab. Slabs belong to one document and are
// left to the garbage collector, so no request can see another's memory.
type stack[T any] struct {
	open []T
	slab []T
}

const (
	bytesPerMember, bytesPerItem = 24, 64 // guesses at how densely JSON is packed

	maxSlab = 512  // entries
	maxKept = 4096 // entries of scratch space worth keeping between documents
)

func (s *stack[T]) push(entry T) { s.open = append(s.open, entry) }

// pop moves the entries from start onwards to memory of their own.
// A guess at how many are still to come sizes the next slab.
func (s *stack[T]) pop(start, toCome int) []T {
	entries := s.open[start:]
	n := len(entries)
	if n > len(s.slab) {
		s.slab = make([]T, n+min(len(s.open)+toCome, maxSlab))
	}
	own := s.slab[:n:n]
	s.slab = s.slab[n:]
	copy(own, entries)
	clear(entries)
	s.open = s.open[:start]
	return own
}

func (s *stack[T]) emptied() stack[T] {
	if cap(s.open) > maxKept {
		return stack[T]{}
	}
	clear(s.open)
	return stack[T]{open: s.open[:0]}
}
