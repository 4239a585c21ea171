package executor_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes random policies. It draws names and values from small
// pools, so that references resolve, tests hold and rules collide often.
type generator struct {
	*rand.Rand
	vars      []string // in scope
	fresh     int
	documents []string // references to the rules so far
	functions []string // of one argument
	queries   []string
}

func (g *generator) pick(from ...string) string { return from[g.IntN(len(from))] }
func (g *generator) oneIn(n int) bool           { return g.IntN(n) == 0 }

func (g *generator) repeat(least, most int, separator string, each func() string) string {
	parts := make([]string, least+g.IntN(most-least+1))
	for i := range parts {
		parts[i] = each()
	}
	return strings.Join(parts, separator)
}

// expand picks a form and fills in its holes from left to right.
func (g *generator) expand(depth int, forms ...string) string {
	var out strings.Builder
	var declared []string // variables that are in scope only after the form
	for i, piece := range strings.Split(g.pick(forms...), "@") {
		if i > 0 {
			out.WriteString(g.hole(piece[0], depth-1, &declared))
			piece = piece[1:]
		}
		out.WriteString(piece)
	}
	g.vars = append(g.vars, declared...)
	return out.String()
}

func (g *generator) hole(kind byte, depth int, declared *[]string) string {
	switch kind {
	case 'T':
		return g.term(depth)
	case 'A': // of a type that the checker cannot know
		return g.opaque()
	case 'C':
		return g.collection(depth)
	case 'S':
		return g.scalar()
	case 'K':
		return g.pick(`"a"`, `"b"`, `"c"`)
	case 'J':
		return g.json(2)
	case 'E':
		return g.test(depth)
	case 'B':
		defer g.scoped()()
		return g.body(depth)
	case 'V':
		g.fresh++
		*declared = append(*declared, fmt.Sprint("v", g.fresh))
		return fmt.Sprint("v", g.fresh)
	case '!': // bring them into scope
		g.vars, *declared = append(g.vars, *declared...), nil
		return ""
	case 'F':
		return g.pick(append(g.functions, "count", "type_name")...)
	default:
		return g.pick(append(g.documents, "input.a", "data.base")...)
	}
}

func (g *generator) scoped() (end func()) {
	outer := slices.Clone(g.vars)
	return func() { g.vars = outer }
}

func (g *generator) scalar() string {
	return g.pick(`"a"`, `"a"`, `"b"`, `"c"`, `"A"`, `0`, `1`, `1`, `2`, `1.5`, `true`, `false`, `null`)
}

func (g *generator) json(depth int) string {
	switch choice := g.IntN(4); {
	case depth > 0 && choice == 0:
		return "[" + g.repeat(0, 3, ", ", func() string { return g.json(depth - 1) }) + "]"
	case depth > 0 && choice == 1:
		return g.object(depth)
	default:
		return g.scalar()
	}
}

func (g *generator) object(depth int) string {
	var members []string
	for _, key := range []string{"a", "b", "c"} {
		if !g.oneIn(5) {
			members = append(members, fmt.Sprintf("%q: %s", key, g.json(depth-1)))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (g *generator) input() string {
	// These hash alike in OPA, whose object loses one as a key when another is inserted for a second time.
	used := map[string]int{"null": 0, "false": 0, "0": 0, "[]": 0, "{}": 0}
	list := g.repeat(0, 4, ", ", func() string {
		item := g.json(g.IntN(2))
		if times, collides := used[item]; collides && times > 0 {
			return `"a"`
		} else if collides {
			used[item]++
		}
		return item
	})
	return fmt.Sprintf(`{"a": %s, "b": %s, "c": %s, "list": [%s], "n": %d, "rows": %s, "s": %s}`,
		g.scalar(), g.json(2), g.object(2), list, g.IntN(3), g.rows(), g.pick(`"a"`, `"b"`, `"c"`))
}

// rows is about as long as a collection must be for a join to sort it.
func (g *generator) rows() string {
	return "[" + g.repeat(14, 20, ", ", func() string { return g.object(1) }) + "]"
}

// join is a comprehension or a rule with enough entries or definitions to be indexed.
func (g *generator) join(name string) string {
	g.vars = nil
	if g.oneIn(2) {
		subject, head := g.expand(0, "@R", "input.s", "input.a"), g.pick(" contains @A", " := true")
		return g.repeat(16, 18, "\n", func() string { return name + g.expand(1, head+" if { "+subject+" == @S; @A }") })
	}
	return name + g.expand(1, " := [[i, j] | some i, x in "+g.pick("input.rows", "input.list")+"; some j, y in "+g.pick("input.rows", "data.rows")+"; "+
		g.repeat(1, 2, "; ", func() string {
			return g.pick("x.a == y.b", "y.a == x", "y.c == @A", "y == x", "x.a == j", "y.a == y.b", "not y.a == x.a", "y.a", "@E")
		})+"]")
}

func (g *generator) opaque() string {
	if len(g.vars) > 0 && g.oneIn(2) {
		return g.pick(g.vars...)
	}
	return g.expand(0, "input.a", "input.a", "input.b", "input.n", "input.s", "input.s", "input.c[@K]", "input.list[0]",
		"input.list[1.0]", "input.c[input.s]", "input.missing", "data.base[@K]", "data.base[input.s]")
}

func (g *generator) collection(depth int) string {
	if depth <= 0 || g.oneIn(2) {
		return g.expand(depth, "input.list", "input.list", "input.c", "input.b", "data.base", "[@S, @A]", `["a", "b", 1]`, `{"a", "b"}`, "@R")
	}
	defer g.scoped()()
	switch g.IntN(6) {
	case 0:
		// The calls sort a literal, which the interpreter would go through in the order of its variables' names.
		return g.expand(depth, "[@T, @T]", "union({{@T, @T}})", "{@K: @T}", "object.union({}, {@A: @T, @A: @T})", "data.lib", "data.lib.a", "numbers.range(0, 2)")
	default:
		body := g.expand(depth, "some @V in @C", "some @V, @V in @C")
		if g.oneIn(2) {
			body += "; " + g.body(depth-1)
		}
		return strings.Replace(g.expand(depth, "[@T | #]", "{@T | #}", "{@A: @T | #}"), "#", body, 1)
	}
}

func (g *generator) term(depth int) string {
	if depth <= 0 {
		return g.expand(0, "@S", "@A", "@A", "@R")
	}
	return g.expand(depth, "@S", "@J", "@A", "@A", "@R", "@R", "@C", "@C", "@F(@T)", "@F(@A)", "@F(@S)", "count(@C)", "(@A + 1)", "lower(@A)",
		"@R[@A]", "input.list[@A]", "object.get(input.c, @A, @S)", "(@A == @A)", `$"{@A}-{@A}"`,
		"data.lib[input.s]", "data.lib[input.s].r1", "data.lib[input.s][@A]", "data.lib.a[@A]")
}

// test is an expression that binds nothing.
func (g *generator) test(depth int) string {
	return g.expand(depth, "@A == @S", "input.s == @K", "input.s == @K", "@A != @S", "@T == @T", "@T != @T", "@A", "@R", "@R[@A]", "input.n < 2",
		"@A > @A", "@A in @C", "input.s in {@K, @K}", "is_string(@A)", "@F(@A)", "startswith(@A, @K)", "regex.match(@K, @A)",
		"data.lib[input.s].r0", "data.lib[input.s]", "data.lib[input.s][@A]", "[@A, @A] = [@A, @A]")
}

func (g *generator) expression(depth int) string {
	switch choice := g.IntN(12); {
	case choice < 3:
		return g.test(depth)
	case choice < 4:
		return "not " + g.test(depth)
	case choice < 9 || depth <= 0:
		return g.binding(depth)
	case choice < 10:
		return g.expand(depth, "@V := @T", "@V := @R", "@V := @R", "not @R") + g.repeat(1, 2, "", g.with)
	default:
		defer g.scoped()()
		return g.expand(depth, "every @V in @C { @!@B }", "every @V, @V in @C { @!@B }", "{ @B } or { @B }", "{ @B } and { @B }", "not { @B }")
	}
}

func (g *generator) binding(depth int) string {
	if g.oneIn(4) {
		form := g.expand(depth, "walk(@A, [@V, @V])", "walk(@C, [_, @V])", "walk(input.c, @V)", "input.c[@V]", "@R[@V]", "data.lib[@V][@V]",
			"data.lib[@V].r0", "[@V, @A] = [@A, @A]", "input.list[@V] == @S")
		return form
	}
	return g.expand(depth, "@V := @T", "@V := @T", "some @V in @C", "some @V in @C", "some @V, @V in @C", "[@V, @V] := input.b",
		`{"a": @V, "b": @V, "c": _} := input.c`, "@V := input.list[_]")
}

// with puts no object at data.base.a, which the interpreter would merge with the old one in data.base.
func (g *generator) with() string {
	forms := []string{
		" with input as input.c", " with input.a as @S", " with input.c.a as @A", " with input.s as @K", " with data.base.a as [@A]",
		" with data.base as @J", " with count as 1", " with lower as upper", " with data.lib.a as {}",
	}
	if len(g.documents) > 0 {
		forms = append(forms, " with "+g.pick(g.documents...)+" as @J")
	}
	if len(g.functions) > 0 {
		forms = append(forms, " with "+g.pick(g.functions...)+" as "+g.pick("@S", "type_name"))
	}
	bound := g.vars
	defer func() { g.vars = bound }()
	g.vars = g.vars[:max(len(g.vars)-1, 0)] // not the one that this expression binds
	return g.expand(1, forms...)
}

func (g *generator) body(depth int) string {
	return g.repeat(1, 3, "; ", func() string { return g.expression(depth) })
}

// definition returns one definition of a rule, whose head may use what its body binds.
func (g *generator) definition(head string, params ...string) string {
	g.vars = params
	body := g.body(2)
	if g.oneIn(3) {
		body = g.expand(0, "input.s == @K; ", "input.s in {@K, @K}; ", "input.n == 1; input.s == @K; ") + body
	}
	return g.expand(1, head) + " if { " + body + " }"
}

func (g *generator) rule(pkg, name string) string {
	ref := "data." + pkg + "." + name
	many := func(most int, heads ...string) string {
		return g.repeat(1, most, "\n", func() string { return g.definition(name + g.pick(heads...)) })
	}
	var text string
	switch g.IntN(10) {
	case 9:
		text = g.join(name)
	case 0:
		g.vars = nil
		text = name + g.expand(2, " := @T", " := input.c", " := input.s", " := lower(input.s)")
	case 1:
		text = many(8, "", "", " := true") + g.pick("", "\ndefault "+name+" := false")
	case 2:
		text = many(2, " := @S", " := @T") + g.expand(0, "", "\ndefault "+name+" := @J")
	case 3:
		text = many(1, " := @T") + g.repeat(1, 2, "", func() string { return g.definition(" else := @T") })
	case 4, 5:
		text = many(8, " contains @T", " contains @A")
	case 6:
		text = g.pick(many(3, "[@A] := @T", "[@A] := @S", "[1] := @S"), many(3, "[@A][@A] := @S", "[@A].a := @S", ".a[@A] := @S", ".b.c := @S", "[@A] := @J"),
			many(3, "[@A] contains @A", ".a contains @S", "[@A].b contains @A"))
	default:
		text = g.repeat(1, 2, "\n", func() string {
			if g.oneIn(4) {
				return g.definition(name + "(@S) := @T")
			}
			first := g.definition(name+g.pick("(x)", "(x) := @T"), "x")
			return first + g.repeat(0, 1, "", func() string { return g.definition(" else := @T", "x") })
		}) + g.expand(0, "", "", "\ndefault "+name+"(_) := @S")
		g.functions = append(g.functions, ref)
		g.queries = append(g.queries, ref+"(input.a)")
		return text
	}
	g.documents, g.queries = append(g.documents, ref), append(g.queries, ref)
	return text
}

// policy returns modules, of which each may refer to those before it, and the base document.
func (g *generator) policy() (modules, data string) {
	for _, pkg := range []string{"lib.a", "lib.b", "main"} {
		text := "package " + pkg + "\nimport future.keywords.and\nimport future.keywords.or\n"
		negation := g.oneIn(3)
		if negation {
			text += "import future.keywords.not\n"
		}
		for i := range 1 + g.IntN(2) {
			rule := g.rule(pkg, fmt.Sprint("r", i))
			if pkg != "main" { // which would be recursion
				rule = strings.NewReplacer("data.lib[", "data.base[", "data.lib.a[", "data.base[", "data.lib.a.", "data.lib.a.", "data.lib.b.", "data.lib.b.",
					"data.lib.a as {}", "data.base.a as []",
					"data.lib.a", "data.base.a", "data.lib", "data.base").Replace(rule)
			}
			if !negation {
				rule = strings.ReplaceAll(rule, "not {", "true and {")
			}
			text += rule + "\n"
		}
		modules += text
	}
	return modules, fmt.Sprintf(`{"base": %s, "rows": %s%s}`, g.object(3), g.rows(), g.expand(0, "", `, "lib": {"c": {"r0": @J, "a": 1}, "a": {"b": @J}}`))
}
