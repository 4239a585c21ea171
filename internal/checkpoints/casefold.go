package checkpoints

import (
	"slices"
	"strings"

	"acsd/internal/value"
)

// hasCaseVariantKeys reports whether any object in v has two keys that a
// case-blind parser, such as Go's or .NET's, would take for one.
func hasCaseVariantKeys(v value.Value) bool {
	var folded map[string]bool
	for _, m := range v.Members() {
		// Folding upwards first joins letters such as ſ and s.
		if key := m.Key.Str(); !isLowerASCII(key) {
			fold := strings.ToLower(strings.ToUpper(key))
			if folded[fold] || fold != key && v.Get(fold).Defined() {
				return true
			}
			if folded == nil {
				folded = map[string]bool{}
			}
			folded[fold] = true
		}
		if hasCaseVariantKeys(m.Value) {
			return true
		}
	}
	return slices.ContainsFunc(v.Items(), hasCaseVariantKeys)
}

func isLowerASCII(s string) bool {
	for _, c := range []byte(s) {
		if c >= 0x80 || 'A' <= c && c <= 'Z' {
			return false
		}
	}
	return true
}
