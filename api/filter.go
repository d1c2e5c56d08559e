package api

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A Filter selects documents by their metadata. The zero Filter selects all.
type Filter struct {
	raw  jsontext.Value
	root Condition
}

// NewFilter converts a map in the filter language, such as
// map[string]any{"year": map[string]any{"$gte": 2024}}.
func NewFilter(conditions any) (Filter, error) {
	var f Filter
	err := convert(conditions, &f)
	return f, err
}

// IsZero reports whether the filter is absent.
func (f Filter) IsZero() bool { return f.root == nil }

// Match reports whether a document with this metadata passes.
func (f Filter) Match(m Metadata) bool { return f.root == nil || f.root.Match(m) }

// Condition returns the parsed filter, for back ends that translate it. It is nil for the zero Filter.
func (f Filter) Condition() Condition { return f.root }

// String returns the filter's JSON as it was given.
func (f Filter) String() string { return string(f.raw) }

// MarshalJSON implements json.Marshaler.
func (f Filter) MarshalJSON() ([]byte, error) {
	if f.IsZero() {
		return []byte("{}"), nil
	}
	return f.raw, nil
}

// A Condition is a node of a parsed filter: [All], [Any], [Not], [In], [Range] or [Exists].
type Condition interface {
	Match(Metadata) bool
}

// All holds if each of its conditions does.
type All []Condition

// Match implements [Condition].
func (all All) Match(m Metadata) bool {
	return !slices.ContainsFunc(all, func(c Condition) bool { return !c.Match(m) })
}

// Any holds if one of its conditions does.
type Any []Condition

// Match implements [Condition].
func (some Any) Match(m Metadata) bool {
	return slices.ContainsFunc(some, func(c Condition) bool { return c.Match(m) })
}

// Not holds where its condition does not, also for a missing field.
type Not struct{ Condition Condition }

// Match implements [Condition].
func (not Not) Match(m Metadata) bool { return !not.Condition.Match(m) }

// In holds if the field has one of the values.
type In struct {
	Field  string
	Values map[Value]struct{}
}

// Match implements [Condition].
func (in In) Match(m Metadata) bool {
	return slices.ContainsFunc(m.named(in.Field), func(f Field) bool {
		_, found := in.Values[f.Value]
		return found
	})
}

// Range holds if the field has a value of Bound's kind on the given side of it.
type Range struct {
	Field     string
	Bound     Value // a Number or a Date
	Above     bool
	Inclusive bool
}

// Match implements [Condition].
func (r Range) Match(m Metadata) bool {
	return slices.ContainsFunc(m.named(r.Field), func(f Field) bool {
		if f.Value.Kind != r.Bound.Kind {
			return false
		}
		order := cmp.Or(cmp.Compare(f.Value.Number, r.Bound.Number), cmp.Compare(f.Value.Micros, r.Bound.Micros))
		if order == 0 {
			return r.Inclusive
		}
		return (order > 0) == r.Above
	})
}

// Exists holds if the field has a value. Null and an empty list are none.
type Exists struct{ Field string }

// Match implements [Condition].
func (e Exists) Match(m Metadata) bool { return len(m.named(e.Field)) > 0 }
