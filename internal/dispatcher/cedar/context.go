package cedar

import (
	"context"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/schema/resolved"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

const (
	maxContextValues = 200_000
	checkEvery       = 1024 // values between looks at the deadline
	// cedar-go's sets take quadratic time when hashes collide, which a snapshot can
	// arrange. An array costs its length times the values in it: 5,000 scalars at most.
	maxSetWork = 25_000_000
)

var errSchemaType = verdict.PolicyInvocationFailed.Errorf("a value that the policy reads from the context is missing, or is not of the type in the schema")

// converter turns what policies read of a context into Cedar values.
type converter struct {
	ctx             context.Context
	values, setWork int
}

// convert returns v as Cedar's, and as the expected type if a schema gives one.
func (c *converter) convert(v value.Value, needed *need, expected resolved.IsType) (types.Value, error) {
	if c.values++; c.values > maxContextValues {
		return nil, verdict.ResourceLimitExceeded.Errorf("the Cedar policy reads more than %d values of the snapshot", maxContextValues)
	}
	if c.values%checkEvery == 0 && c.ctx.Err() != nil {
		return nil, c.ctx.Err()
	}
	record, wantsRecord := expected.(resolved.RecordType)
	set, wantsSet := expected.(resolved.SetType)
	switch {
	case v.Kind() == value.ObjectKind && (wantsRecord || expected == nil):
		return c.record(v, needed, record)
	case v.Kind() == value.ArrayKind && (wantsSet || expected == nil):
		return c.set(v, needed, set.Element)
	case expected == nil:
		return scalar(v), nil
	}
	converted, ok := typed(v, expected)
	if !ok {
		return nil, errSchemaType
	}
	return converted, nil
}

func (c *converter) record(v value.Value, needed *need, expected resolved.RecordType) (types.Value, error) {
	members := types.RecordMap{}
	for _, m := range v.Members() {
		name, inner := types.String(m.Key.Str()), needed
		if !needed.whole {
			if inner = needed.members[m.Key.Str()]; inner == nil {
				continue
			}
		}
		var err error
		if members[name], err = c.convert(m.Value, inner, expected[name].Type); err != nil {
			return nil, err
		}
	}
	for name, declared := range expected {
		if !declared.Optional && members[name] == nil && (needed.whole || needed.members[string(name)] != nil) {
			return nil, errSchemaType
		}
	}
	return types.NewRecord(members), nil
}

func (c *converter) set(v value.Value, needed *need, element resolved.IsType) (types.Value, error) {
	if !needed.whole {
		return types.Set{}, nil // only its presence is tested
	}
	before, items := c.values, make([]types.Value, 0, min(v.Len(), maxContextValues))
	for _, item := range v.Items() {
		converted, err := c.convert(item, needed, element)
		if err != nil {
			return nil, err
		}
		items = append(items, converted)
	}
	if c.setWork += len(items) * (c.values - before); c.setWork > maxSetWork {
		return nil, verdict.ResourceLimitExceeded.Errorf("the Cedar policy reads arrays that are too long to become sets")
	}
	return types.NewSet(items...), c.ctx.Err()
}

func scalar(v value.Value) types.Value {
	if whole, ok := v.Int64(); ok {
		return types.Long(whole)
	}
	switch v.Kind() {
	case value.StringKind:
		return types.String(v.Str())
	case value.BoolKind:
		return types.Boolean(v.True())
	case value.NumberKind:
		return number(v.Text())
	default:
		return types.NewEntityUID("Json", "null")
	}
}

// typed reads anything but a record or a set as a schema declares it.
func typed(v value.Value, expected resolved.IsType) (converted types.Value, ok bool) {
	converted = scalar(v)
	switch expected := expected.(type) {
	case resolved.StringType:
		ok = v.Kind() == value.StringKind
	case resolved.BoolType:
		ok = v.Kind() == value.BoolKind
	case resolved.LongType:
		_, ok = converted.(types.Long)
	case resolved.EntityType:
		id := v.Get("id")
		converted = types.NewEntityUID(types.EntityType(expected), types.String(id.Str()))
		ok = v.Get("type").Str() == string(expected) && id.Kind() == value.StringKind
	case resolved.ExtensionType:
		if expected == "decimal" && v.Kind() == value.NumberKind {
			return converted, true
		}
		return extension(string(expected), v.Str())
	}
	return converted, ok
}

func extension(kind, text string) (converted types.Value, ok bool) {
	err := errSchemaType
	switch kind {
	case "decimal":
		converted, err = types.ParseDecimal(text)
	case "ipaddr":
		converted, err = types.ParseIPAddr(text)
	case "datetime":
		converted, err = types.ParseDatetime(text)
	case "duration":
		converted, err = types.ParseDuration(text)
	}
	return normalized(converted), err == nil
}
