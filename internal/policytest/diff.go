package policytest

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	"acsd/internal/terminal"
	"acsd/internal/value"
)

const (
	mostDifferences = 10
	longestShown    = 200
)

// diff appends a line for each place below at where two values differ.
func diff(lines []string, at string, want, got value.Value) []string {
	switch kind := want.Kind(); {
	case value.Equal(want, got) || len(lines) > mostDifferences:
	case len(lines) == mostDifferences:
		lines = append(lines, "and more differences")
	case kind == value.ObjectKind && got.Kind() == kind:
		for _, m := range want.Members() {
			lines = diff(lines, below(at, m.Key), m.Value, got.Lookup(m.Key))
		}
		for _, m := range got.Members() {
			if !want.Lookup(m.Key).Defined() {
				lines = diff(lines, below(at, m.Key), value.Value{}, m.Value)
			}
		}
	case kind == value.ArrayKind && got.Kind() == kind && want.Len() == got.Len():
		for i, item := range want.Items() {
			lines = diff(lines, below(at, value.Int(int64(i))), item, got.Items()[i])
		}
	default:
		want, got = fromFirstDifference(want, got)
		lines = append(lines, fmt.Sprintf("%s: expected %s, got %s", at, show(want), show(got)))
	}
	return lines
}

// fromFirstDifference cuts the start that two long strings share, so that what is shown differs.
func fromFirstDifference(want, got value.Value) (value.Value, value.Value) {
	const kept = 40
	a, b, shared := want.Str(), got.Str(), 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if shared < longestShown-kept {
		return want, got
	}
	shared -= kept
	for !utf8.RuneStart(a[shared]) {
		shared--
	}
	return value.String("…" + a[shared:]), value.String("…" + b[shared:])
}

func show(v value.Value) string {
	if !v.Defined() {
		return "nothing"
	}
	return terminal.Shorten(v.String(), longestShown)
}

var plainName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// below returns the name of a member or an element of what at names.
func below(at string, step value.Value) string {
	if plainName.MatchString(step.Str()) {
		return at + "." + step.Str()
	}
	return at + "[" + step.String() + "]"
}
