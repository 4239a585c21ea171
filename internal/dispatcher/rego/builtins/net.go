package builtins

import (
	"net"

	"acsd/internal/value"
)

func guardExpansion(m *Meter, args []value.Value) error {
	_, network, err := net.ParseCIDR(args[0].Str())
	if err != nil {
		return failf("the string is not a CIDR")
	}
	ones, bits := network.Mask.Size()
	if ones == 0 { // which every address is in, so OPA never stops
		return m.exhausted()
	}
	addresses := 1 << min(bits-ones, 30)
	if err := m.borrow(addresses, termSize); err != nil {
		return err
	}
	return m.afford(addresses, 128)
}

// guardMerge counts the shifting of a slice for each range that merges.
func guardMerge(m *Meter, args []value.Value) error {
	return m.afford(args[0].Len(), args[0].Len()/bytesPerStep)
}

// cidrMatches tries every pair. OPA's collects them in a set where [1, 2] and [2, 1] collide.
func cidrMatches(m *Meter, args []value.Value) (value.Value, error) {
	matches := list{meter: m}
	err := eachAddress(args[0], func(networkKey, network value.Value) error {
		return eachAddress(args[1], func(addressKey, address value.Value) error {
			inside, err := m.adapt("net.cidr_contains", network, address)
			if !inside.True() {
				return err
			}
			if !matches.add(value.Array(networkKey, addressKey)) {
				return matches.err
			}
			return m.Charge(2 * valueSize)
		})
	})
	return m.set(matches.items), err
}

func eachAddress(operand value.Value, yield func(key, address value.Value) error) error {
	if operand.Kind() == value.StringKind {
		return yield(operand, operand)
	}
	for key, address := range entries(operand) {
		if address.Kind() == value.ArrayKind && address.Len() > 0 {
			address = address.Items()[0]
		} else if address.Kind() != value.StringKind {
			return failf("every element must be a string or an array that starts with one")
		}
		if err := yield(key, address); err != nil {
			return err
		}
	}
	return nil
}
