package api

import (
	"slices"
	"strings"
)

// Nothing is the filter that no document passes. It meets any requirement, so it suits a request that only waits.
var Nothing = Filter{raw: []byte(`{"$or":[]}`), root: Any{}}

// Require refuses a filter that does not name the values of each of the fields, with
// $eq or $in, on every path through it. A field written a|b is met by either.
func (f Filter) Require(fields []string) error {
	for _, field := range fields {
		if !pins(f.root, strings.Split(field, "|")) {
			return Errorf(Forbidden, `field "filter": this collection requires $eq or $in on %s`, Quote(field))
		}
	}
	return nil
}

func pins(condition Condition, fields []string) bool {
	switch c := condition.(type) {
	case In:
		return slices.Contains(fields, c.Field)
	case All:
		return slices.ContainsFunc(c, func(part Condition) bool { return pins(part, fields) })
	case Any:
		return !slices.ContainsFunc(c, func(part Condition) bool { return !pins(part, fields) })
	}
	return false
}

// Scope returns the filter that limits what the request may see.
func (r GetRequest) Scope() Filter { return r.Filter }

// Scope returns the filter that limits what the request may see.
func (r ListRequest) Scope() Filter { return r.Filter }

// Scope returns the filter that limits what the request may see.
func (r StatusRequest) Scope() Filter { return r.Filter }

// Scope returns the filter that limits what the request may see.
func (r FailuresRequest) Scope() Filter { return r.Filter }

// Scope is the zero filter, so a collection that requires one gives out no failed write's body.
func (FailureRequest) Scope() Filter { return Filter{} }
