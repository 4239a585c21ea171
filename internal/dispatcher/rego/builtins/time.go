package builtins

import (
	"math"
	"slices"
	"strings"
	"time"

	"acsd/internal/value"
)

// now is the time that the snapshot gives, so that a verdict can be replayed.
// A number is refused, since nothing says whether it counts seconds, milliseconds or nanoseconds.
func (m *Meter) now() (value.Value, error) {
	snapshot := m.input.Get("snapshot")
	stamp := snapshot.Get("envelope").Get("timestamp")
	if !stamp.Present() {
		stamp = snapshot.Get("timestamp")
	}
	if !stamp.Present() {
		return value.Value{}, haltf("the snapshot has no envelope.timestamp or timestamp to tell the time by")
	}
	ns, err := m.parseTime(time.RFC3339, stamp.Str())
	if err != nil {
		return value.Value{}, haltf("the snapshot's timestamp must be an RFC 3339 string with a zone, such as 2026-01-31T09:30:00Z")
	}
	return ns, nil
}

func timeNow(m *Meter, _ []value.Value) (value.Value, error) { return m.now() }

func parseRFC3339(m *Meter, args []value.Value) (value.Value, error) {
	return m.parseTime(time.RFC3339, args[0].Str())
}

func parseWithLayout(m *Meter, args []value.Value) (value.Value, error) {
	layout := args[0].Str()
	if named, ok := namedLayouts[layout]; ok {
		layout = named
	}
	return m.parseTime(layout, args[1].Str())
}

var namedLayouts = map[string]string{
	"ANSIC": time.ANSIC, "UnixDate": time.UnixDate, "RubyDate": time.RubyDate,
	"RFC822": time.RFC822, "RFC822Z": time.RFC822Z, "RFC850": time.RFC850,
	"RFC1123": time.RFC1123, "RFC1123Z": time.RFC1123Z, "RFC3339": time.RFC3339, "RFC3339Nano": time.RFC3339Nano,
}

// parseTime does not use [time.Parse], which asks the host's zone what "EST" means.
func (m *Meter) parseTime(layout, s string) (value.Value, error) {
	m.tick(len(layout) + len(s))
	t, err := time.ParseInLocation(layout, s, time.UTC)
	switch {
	case err != nil:
		return value.Value{}, failf("the string is not a time in that layout")
	case t.Before(time.Unix(0, math.MinInt64)) || t.After(time.Unix(0, math.MaxInt64)):
		return value.Value{}, failf("the time is outside the years 1678 to 2262")
	}
	return value.Int(t.UnixNano()), nil
}

// zoned returns OPA's builtin with the host taken out of each operand of the form [ns, zone].
func zoned(name string) builtin {
	return builtin{note: "The zone `Local` is UTC.", anyOperands: true, native: func(m *Meter, args []value.Value) (value.Value, error) {
		args = slices.Clone(args)
		for i, arg := range args {
			items := arg.Items()
			if len(items) < 2 || items[1].Kind() != value.StringKind {
				continue
			}
			zone := items[1].Str()
			if zone == "Local" {
				zone = "UTC"
			} else if zone != "" && !plainZone(zone) {
				return value.Value{}, haltf("the time zone must be an IANA name, such as Europe/Paris")
			}
			// OPA keeps each name for ever, and with it the request that the name is part of.
			items = slices.Clone(items[:min(len(items), 3)])
			items[1] = value.String(strings.Clone(zone))
			args[i] = value.Array(items...)
		}
		return m.adapt(name, args...)
	}}
}

// plainZone rules out the host's "localtime", and the endless spellings of a path that would each be cached.
func plainZone(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] < 'A' || part[0] > 'Z' {
			return false
		}
	}
	return true
}
