package pattern

import (
	"strings"
	"sync"
	"sync/atomic"
)

const maxCacheBytes = 32 << 20

// Cache keeps the patterns that are not constant at their call site. The zero Cache is ready for concurrent use.
//
// Once it holds too much it starts afresh. That spares a hit any bookkeeping, and costs a pattern in
// steady use one compilation for each 32 MiB of others.
type Cache struct {
	current atomic.Pointer[generation]
}

type generation struct {
	patterns sync.Map // by expression
	// held estimates the patterns' memory, and follows their automata as they grow.
	// It is allocated apart, so that a pattern still in use does not keep a dropped generation alive.
	held *atomic.Int64
}

// Compile returns what the package's Compile does. It keeps no reference to expr's memory.
func (c *Cache) Compile(expr string) (*Pattern, error) {
	g := c.current.Load()
	if g == nil || g.held.Load() > maxCacheBytes {
		c.current.CompareAndSwap(g, &generation{held: new(atomic.Int64)})
		g = c.current.Load()
	}
	if p, ok := g.patterns.Load(expr); ok {
		return p.(*Pattern), nil
	}
	own := strings.Clone(expr)
	p, err := compile(own, maxStateBytes, g.held)
	if err != nil {
		return nil, err
	}
	// Two automata, a filter and two of Go's programs, as if all had been built.
	g.held.Add(int64(8<<10 + len(own) + 500*p.size.instructions + 64*p.size.runes))
	g.patterns.Store(own, p)
	return p, nil
}
