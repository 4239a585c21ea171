package builtins

import (
	"slices"

	"acsd/internal/value"
)

// Walk calls yield for v and everything in it, parents first, and stops at the
// first error. Unless withPaths is set, each path is undefined and nothing is allocated.
func Walk(m *Meter, v value.Value, withPaths bool, yield func(path, v value.Value) error) error {
	var root value.Value
	if withPaths {
		root = value.Array()
	}
	return walk(m, root, v, yield)
}

func walk(m *Meter, path, v value.Value, yield func(path, v value.Value) error) error {
	if err := m.Work(2); err != nil {
		return err
	}
	if err := yield(path, v); err != nil {
		return err
	}
	for key, child := range entries(v) {
		var longer value.Value
		if path.Defined() {
			keys, err := m.slots(path.Len() + 1)
			if err != nil {
				return err
			}
			longer = value.Array(append(append(keys, path.Items()...), key)...)
		}
		if err := walk(m, longer, child, yield); err != nil {
			return err
		}
	}
	return nil
}

// walkPairs is the relation walk as the planner calls it, for all its pairs at once.
func walkPairs(m *Meter, args []value.Value) (value.Value, error) {
	pairs := list{meter: m}
	err := Walk(m, args[0], true, func(path, v value.Value) error {
		if !pairs.add(value.Array(path, v)) {
			return pairs.err
		}
		return m.Charge(2 * valueSize)
	})
	return value.Array(pairs.items...), err
}

// reachable visits each node once. OPA's queues one again for every path that arrives before its turn.
func reachable(m *Meter, args []value.Value) (value.Value, error) {
	nodes := args[0].Members()
	m.scan(len(nodes))
	seen := make([]bool, len(nodes))
	reached := list{meter: m}
	for queue := []value.Value{args[1]}; len(queue) > 0 && m.Work(1+queue[0].Len()) == nil; queue = queue[1:] {
		for _, node := range queue[0].Items() {
			if i, found := m.findMember(nodes, node); found && !seen[i] && reached.add(node) {
				seen[i], queue = true, append(queue, nodes[i].Value)
			}
		}
	}
	return m.set(reached.items), reached.err
}

func reachablePaths(m *Meter, args []value.Value) (value.Value, error) {
	search := pathSearch{graph: args[0], paths: list{meter: m}}
	for _, start := range args[1].Items() {
		if edges := m.lookup(args[0], start); edges.Defined() {
			search.extend([]value.Value{start}, edges)
		}
	}
	return m.set(search.paths.items), search.paths.err
}

type pathSearch struct {
	graph value.Value
	paths list
}

// maxPathLength bounds the recursion of a search for paths.
const maxPathLength = 10_000

// extend follows the edges from the end of path. As in OPA, the first edge may lead back to the start.
func (s *pathSearch) extend(path []value.Value, edges value.Value) {
	m := s.paths.meter
	if len(path) > maxPathLength {
		s.paths.err = limitf("a path is over the limit of %d nodes", maxPathLength)
	}
	ends := len(edges.Items()) == 0
	for _, next := range edges.Items() {
		if s.paths.err != nil || m.Work(len(path)) != nil {
			return
		}
		onward := m.lookup(s.graph, next)
		if !onward.Defined() || len(path) > 1 && slices.ContainsFunc(path, func(v value.Value) bool { return m.Equal(v, next) }) {
			ends = true
		} else {
			s.extend(append(path, next), onward)
		}
	}
	if ends && s.paths.err == nil {
		path, s.paths.err = m.copied(path)
		s.paths.add(value.Array(path...))
	}
}
