package builtins

import (
	"slices"
	"strings"

	"acsd/internal/value"
)

var (
	errPatchPath      = failf("the path of an operation does not exist")
	errPatchOperation = failf("an operation is malformed")
)

// jsonPatch copies each collection that it touches once. OPA's is quadratic in
// the width of an array, and a redaction can replace every element of one.
func jsonPatch(m *Meter, args []value.Value) (value.Value, error) {
	document := &draft{meter: m, value: args[0]}
	for _, operation := range args[1].Items() {
		if err := m.Work(16); err != nil {
			return value.Value{}, err
		}
		if err := document.apply(operation); err != nil {
			return value.Value{}, err
		}
	}
	result := document.close()
	if result.Size() > m.budget { // each copy can double it, at no cost so far
		return value.Value{}, m.exhausted()
	}
	return result, nil
}

// draft is a value being edited. Once it is open, entries and inner hold its content.
type draft struct {
	meter   *Meter
	value   value.Value
	open    bool
	entries []value.Member // without keys for an array
	inner   []*draft       // where not nil, supersedes the entry's value
}

func (d *draft) apply(operation value.Value) error {
	op, v := operation.Get("op").Str(), operation.Get("value")
	path, err := d.meter.pointer(operation.Get("path"))
	if err == nil && (op == "move" || op == "copy") {
		v, err = d.take(operation.Get("from"), op == "move")
	}
	switch {
	case err != nil:
		return err
	case op == "remove":
		return d.edit(path, true, value.Value{})
	case !v.Defined():
		return errPatchOperation
	case op == "add" || op == "replace" || op == "move" || op == "copy":
		return d.edit(path, op == "replace", v)
	case op != "test":
		return errPatchOperation
	}
	found, err := d.take(operation.Get("path"), false)
	if err == nil && !d.meter.Equal(found, v) {
		return failf("a test operation failed")
	}
	return err
}

// pointer returns the keys of a path, which is an array of them or a JSON pointer.
func (m *Meter) pointer(path value.Value) ([]value.Value, error) {
	switch {
	case path.Kind() != value.StringKind && path.Kind() != value.ArrayKind:
		return nil, errPatchOperation
	case len(path.Items())+m.occurrences(path.Str(), "/") > maxDepth:
		return nil, errTooDeep
	case path.Str() == "":
		return path.Items(), nil
	}
	var keys []value.Value
	for key := range strings.SplitSeq(strings.TrimLeft(path.Str(), "/"), "/") {
		keys = append(keys, value.String(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")))
	}
	return keys, m.Charge(path.Len())
}

// take returns what is at a path, and may remove it.
func (d *draft) take(from value.Value, remove bool) (value.Value, error) {
	path, err := d.meter.pointer(from)
	if err != nil {
		return value.Value{}, err
	}
	found, err := d.descend(path)
	if err != nil {
		return value.Value{}, err
	}
	v := found.close()
	if remove {
		err = d.edit(path, true, value.Value{})
	}
	return v, err
}

func (d *draft) descend(path []value.Value) (*draft, error) {
	for _, key := range path {
		i, found, err := d.find(key)
		if err != nil {
			return nil, err
		} else if !found {
			return nil, errPatchPath
		}
		if d.inner[i] == nil {
			d.inner[i] = &draft{meter: d.meter, value: d.entries[i].Value}
		}
		d = d.inner[i]
	}
	return d, nil
}

// edit removes what is at path if asked to, and then inserts v there if it is defined.
func (d *draft) edit(path []value.Value, remove bool, v value.Value) error {
	switch {
	case len(path)+v.Depth() > maxDepth:
		return errTooDeep
	case len(path) == 0 && remove && !d.value.Defined():
		return errPatchPath
	case len(path) == 0:
		*d = draft{meter: d.meter, value: v}
		return nil
	}
	parent, err := d.descend(path[:len(path)-1])
	if err != nil {
		return err
	}
	return parent.editEntry(value.Member{Key: path[len(path)-1], Value: v}, remove)
}

func (d *draft) editEntry(entry value.Member, remove bool) error {
	i, found, err := d.find(entry.Key)
	switch kind := d.value.Kind(); {
	case err != nil:
		return err
	case remove && !found:
		return errPatchPath
	case kind == value.SetKind && entry.Value.Defined() && !d.meter.Equal(entry.Key, entry.Value):
		return failf("in a set, a value must be the last key of its path")
	case !entry.Value.Defined():
		d.entries, d.inner = slices.Delete(d.entries, i, i+1), slices.Delete(d.inner, i, i+1)
	case remove || found && kind != value.ArrayKind:
		d.entries[i].Value, d.inner[i] = entry.Value, nil
		return nil
	default:
		d.entries, d.inner = slices.Insert(d.entries, i, entry), slices.Insert(d.inner, i, nil)
	}
	d.meter.tick(len(d.entries) - i)
	return d.meter.Charge(4 * valueSize)
}

// find opens d and returns where key is, or where it would be inserted.
func (d *draft) find(key value.Value) (i int, found bool, err error) {
	if d.value.Kind() == value.SetKind {
		d.close() // an element that was edited has a new place
	}
	if err := d.unfold(); err != nil {
		return 0, false, err
	}
	if d.value.Kind() != value.ArrayKind {
		i, found = d.meter.findMember(d.entries, key)
		return i, found, nil
	}
	i, ok := integer(key)
	if s := key.Str(); s == "-" {
		i, ok = len(d.entries), true
	} else if s == "0" || s != "" && s[0] != '0' {
		i, ok = integerText(s)
	}
	if !ok || i < 0 || i > len(d.entries) {
		return 0, false, errPatchPath
	}
	return i, i < len(d.entries), nil
}

func (d *draft) unfold() error {
	switch {
	case d.open:
		return nil
	case d.value.Kind() < value.ArrayKind:
		return errPatchPath
	}
	n := d.value.Len()
	if err := d.meter.allocate((n + 1) * 4 * valueSize); err != nil { // with what close allocates
		return err
	}
	d.open, d.entries, d.inner = true, make([]value.Member, 0, n), make([]*draft, n)
	for key, v := range entries(d.value) {
		d.entries = append(d.entries, value.Member{Key: key, Value: v})
	}
	return nil
}

// close returns d as a value again.
func (d *draft) close() value.Value {
	if !d.open {
		return d.value
	}
	for i, inner := range d.inner {
		if inner != nil {
			d.entries[i].Value = inner.close()
		}
	}
	if d.open = false; d.value.Kind() == value.ObjectKind {
		d.value = value.SortedObject(d.entries)
		return d.value
	}
	items := make([]value.Value, len(d.entries))
	for i := range items {
		items[i] = d.entries[i].Value
	}
	if d.value.Kind() == value.SetKind {
		d.value = d.meter.set(items)
	} else {
		d.value = value.Array(items...)
	}
	return d.value
}
