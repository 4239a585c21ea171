package builtins

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"acsd/internal/value"
)

const (
	maxYAMLBytes = 1 << 20
	// yamlNodeSize is what one value costs on OPA's way through nodes, maps, JSON and terms.
	yamlNodeSize = 1 << 10
)

// yamlUnmarshal parses text once to see what its aliases expand to, and then lets OPA read it.
func yamlUnmarshal(m *Meter, args []value.Value) (value.Value, error) {
	if err := atMost(maxYAMLBytes)(m, args); err != nil {
		return value.Value{}, err
	}
	s := args[0].Str()
	if err := m.borrow(countAny(s, "\n\r,:-?[{"), yamlNodeSize); err != nil {
		return value.Value{}, err
	}
	var document yaml.Node
	if m.tick(4 * len(s)); yaml.Unmarshal([]byte(s), &document) != nil {
		return value.Value{}, failf("the text is not YAML")
	}
	if err := (&yamlScale{meter: m}).add(&document, 0); err != nil {
		return value.Value{}, err
	}
	return m.adapt("yaml.unmarshal", args[0])
}

type yamlScale struct {
	meter           *Meter
	bytes, keyPairs int
}

func (s *yamlScale) add(node *yaml.Node, depth int) error {
	if depth > maxDepth { // which ends a cycle too
		return errTooDeep
	}
	s.bytes += yamlNodeSize + 2*escapedSize*len(node.Value)
	if err := s.meter.borrow(1, s.bytes); err != nil {
		return err
	}
	if node.Alias != nil {
		return s.add(node.Alias, depth+1)
	}
	if node.Kind == yaml.MappingNode {
		if err := s.addKeys(node.Content); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := s.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// addKeys refuses what json.unmarshal does, since JSON is YAML. The library compares every pair of keys.
func (s *yamlScale) addKeys(content []*yaml.Node) error {
	seen := map[string]bool{}
	for i := 0; i < len(content); i += 2 {
		key := content[i]
		if key.Alias != nil {
			key = key.Alias
		}
		if key.Kind == yaml.ScalarNode && key.Tag != "!!merge" && seen[key.Value] {
			return haltf("parsers disagree on this YAML: duplicate key at line %d", content[i].Line)
		}
		seen[key.Value] = true
		s.keyPairs += i / 2
	}
	return s.meter.afford(s.keyPairs, 1)
}

// guardYAMLMarshal counts OPA's way round: it writes JSON, reads that as YAML and writes it again.
func guardYAMLMarshal(m *Meter, args []value.Value) error {
	const indent = 2
	size, err := m.weighEncoded(args[0])
	if err != nil {
		return err
	}
	lines := size.values
	err = Walk(m, args[0], false, func(_, v value.Value) error {
		lines += strings.Count(v.Str(), "\n")
		return nil
	})
	if err == nil {
		err = m.borrow(1, size.values*yamlNodeSize+size.bytes*2*escapedSize+lines*size.depth*indent)
	}
	if err != nil {
		return err
	}
	return m.afford(size.keyPairs+size.bytes+size.values*128, 1)
}
