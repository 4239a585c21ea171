package builtins

import (
	"strings"

	"acsd/internal/value"
)

// guardFormat bounds what sprintf writes: each verb's width and precision, and the operands that it may repeat.
func guardFormat(m *Meter, args []value.Value) error {
	const (
		maxWidth  = 10_000_000 // fmt ignores a larger one
		verbSize  = 512        // the longest double, or fmt's complaint about a verb
		expansion = 5          // "% #x" writes five bytes for one
	)
	operands, err := m.weigh(args[1])
	if err != nil {
		return err
	}
	written, star := operands.bytes+operands.values*valueSize, 0
	for _, operand := range args[1].Items() {
		if n, ok := integer(operand); ok {
			star = max(star, min(max(n, -n), maxWidth))
		}
	}
	size, brackets := written, 0
	for _, rest, more := strings.Cut(args[0].Str(), "%"); more && size <= m.left; _, rest, more = strings.Cut(rest, "%") {
		spec := leading(rest, "+-# .*[]0123456789")
		size += verbSize + star*strings.Count(spec, "*") + widths(spec, maxWidth)
		if n := strings.Count(spec, "["); n > 0 {
			size, brackets = size+written, brackets+n
		}
	}
	if err := m.afford(brackets, args[0].Len()/8); err != nil { // fmt looks for each "]" as far as the end
		return err
	}
	return m.borrow(size, expansion)
}

// widths sums the numbers in a verb.
func widths(spec string, limit int) (total int) {
	n := 0
	for _, c := range []byte(spec) {
		if '0' <= c && c <= '9' {
			n = min(10*n+int(c-'0'), limit)
		} else {
			total, n = total+n, 0
		}
	}
	return total + n
}
