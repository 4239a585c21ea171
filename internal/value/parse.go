package value

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits on one document, set above what real snapshots hold.
const (
	MaxValues       = 2_000_000
	MaxNumberLength = 1024

	// parseDepth leaves room for the envelopes around a snapshot, whose own
	// depth the pipeline checks.
	parseDepth = MaxDepth + 4
)

// ParseError says what is wrong with a document and where, and never quotes it.
type ParseError struct {
	Offset int
	Err    error
}

func (e *ParseError) Error() string { return fmt.Sprintf("%v at byte %d", e.Err, e.Offset) }
func (e *ParseError) Unwrap() error { return e.Err }

type syntaxError string

func (e syntaxError) Error() string { return string(e) }

// Parse reads one JSON document. It refuses whatever two parsers could read
// differently: duplicate keys, invalid UTF-8, lone surrogates and trailing data.
// Numbers take their canonical spelling, so a policy sees what is hashed.
// The result shares memory with data, which must not change afterwards.
func Parse(data []byte) (Value, error) {
	p, _ := parsers.Get().(*parser)
	defer p.release()
	p.src = borrow(data)
	v := p.value(0)
	if p.peek(); p.pos < len(p.src) {
		p.fail(syntaxError("data follows the JSON value"))
	}
	if p.err != nil {
		return Value{}, p.err
	}
	return v, nil
}

// parser is recursive descent. The first failure moves it to the end of the
// input, where every loop stops.
type parser struct {
	src    string
	pos    int
	values int
	err    *ParseError

	text    []byte // holds the strings that had escapes
	items   stack[Value]
	members stack[Member]
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) release() {
	*p = parser{items: p.items.emptied(), members: p.members.emptied()}
	parsers.Put(p)
}

func (p *parser) fail(err error) Value {
	if p.err == nil {
		p.err = &ParseError{Offset: p.pos, Err: err}
	}
	p.pos = len(p.src)
	return Value{}
}

func (p *parser) expected(what string) Value {
	if p.pos >= len(p.src) {
		return p.fail(syntaxError("the JSON ends early"))
	}
	return p.fail(syntaxError("expected " + what))
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) value(depth int) Value {
	if p.values++; p.values > MaxValues {
		return p.fail(fmt.Errorf("the count of values is %w of %d", ErrLimit, MaxValues))
	}
	switch c := p.peek(); c {
	case '"':
		return p.string()
	case '{', '[':
		if depth == parseDepth {
			return p.fail(errTooDeep)
		}
		if p.pos++; c == '{' {
			return p.object(depth + 1)
		}
		return p.array(depth + 1)
	case 't':
		return p.word("true", Bool(true))
	case 'f':
		return p.word("false", Bool(false))
	case 'n':
		return p.word("null", Null())
	default:
		return p.number()
	}
}

func (p *parser) word(word string, v Value) Value {
	if !strings.HasPrefix(p.src[p.pos:], word) {
		return p.expected("a JSON value")
	}
	p.pos += len(word)
	return v
}

func (p *parser) array(depth int) Value {
	start := len(p.items.open)
	for more := !p.accept(']'); more; {
		p.items.push(p.value(depth))
		if more = p.accept(','); !more && !p.accept(']') {
			return p.expected("a comma or ]")
		}
	}
	return Array(p.items.pop(start, (len(p.src)-p.pos)/bytesPerItem)...)
}

func (p *parser) object(depth int) Value {
	opened, start := p.pos-1, len(p.members.open)
	for more := !p.accept('}'); more; {
		if p.peek() != '"' {
			return p.expected("a quoted key")
		}
		key := p.string()
		if !p.accept(':') {
			return p.expected("a colon")
		}
		p.members.push(Member{key, p.value(depth)})
		if more = p.accept(','); !more && !p.accept('}') {
			return p.expected("a comma or }")
		}
	}
	members := p.members.pop(start, (len(p.src)-p.pos)/bytesPerMember)
	sortMembers(members)
	for i := 1; i < len(members); i++ {
		if members[i-1].Key.bytes() == members[i].Key.bytes() {
			p.pos = opened
			return p.fail(syntaxError("duplicate key in the object"))
		}
	}
	return SortedObject(members)
}

func (p *parser) number() Value {
	start := p.pos
	p.skipOne("-")
	wellFormed := p.skipOne("0") || p.skipDigits()
	if wellFormed && p.skipOne(".") {
		wellFormed = p.skipDigits()
	}
	if wellFormed && p.skipOne("eE") {
		p.skipOne("+-")
		wellFormed = p.skipDigits()
	}
	if !wellFormed {
		return p.expected("a JSON value")
	}
	if p.pos-start > MaxNumberLength {
		return p.fail(fmt.Errorf("the length of a number is %w of %d", ErrLimit, MaxNumberLength))
	}
	v, err := canonicalNumber(p.src[start:p.pos])
	if err != nil {
		return p.fail(err)
	}
	return v
}

// skipOne passes the next byte if it is the first or the last of choices.
func (p *parser) skipOne(choices string) bool {
	if p.pos == len(p.src) || p.src[p.pos] != choices[0] && p.src[p.pos] != choices[len(choices)-1] {
		return false
	}
	p.pos++
	return true
}

func (p *parser) skipDigits() bool {
	start := p.pos
	for p.pos < len(p.src) && p.src[p.pos]-'0' <= 9 {
		p.pos++
	}
	return p.pos > start
}

func (p *parser) string() Value {
	start := p.pos + 1
	n, ascii := plainRun(p.src[start:])
	p.pos = start + n
	s, overhead := p.src[start:p.pos], len(`""`)
	if !p.skipOne(`"`) {
		s, overhead = p.unescape(s)
		ascii = false
	}
	if !ascii && !utf8.ValidString(s) {
		p.pos = start
		return p.fail(syntaxError("invalid UTF-8 in the string"))
	}
	return text(s, measured(StringKind, len(s)+overhead, 0))
}

// unescape finishes a string that began with head. It also returns how many
// more bytes than the content its canonical form has.
func (p *parser) unescape(head string) (s string, overhead int) {
	if p.text == nil {
		p.text = make([]byte, 0, len(head)+len(p.src)-p.pos) // all that the rest could need
	}
	out, overhead := append(p.text, head...), len(`""`)
	for !p.skipOne(`"`) {
		r := p.escape()
		if p.err != nil {
			return "", 0
		}
		if r < utf8.RuneSelf && escapes[r] != "" {
			overhead += len(escapes[r]) - 1
		}
		out = utf8.AppendRune(out, r)
		before := len(out)
		out = appendPlain(out, p.src[p.pos:])
		p.pos += len(out) - before
	}
	p.text = out[len(out):]
	return borrow(out), overhead
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func (p *parser) escape() rune {
	if !p.skipOne(`\`) || p.pos == len(p.src) {
		p.expected("control characters in a string to be escaped")
		return 0
	}
	if c := unescapes[p.src[p.pos]]; c != 0 {
		p.pos++
		return rune(c)
	}
	r := p.codeUnit()
	if utf16.IsSurrogate(r) {
		var low rune
		if p.skipOne(`\`) {
			low = p.codeUnit()
		}
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			p.fail(syntaxError("half of a surrogate pair"))
		}
	}
	return r
}

func (p *parser) codeUnit() rune {
	if p.skipOne("u") && p.pos+4 <= len(p.src) {
		if unit, err := strconv.ParseUint(p.src[p.pos:p.pos+4], 16, 16); err == nil {
			p.pos += 4
			return rune(unit)
		}
	}
	p.expected("a valid escape")
	return 0
}
