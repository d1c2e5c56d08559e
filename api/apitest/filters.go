// Package apitest draws random metadata and filters for property tests, and
// judges them with a plain evaluator that shares no code with package api.
package apitest

import (
	"cmp"
	"slices"
	"time"

	"pgregory.net/rapid"
)

// An Object is decoded JSON.
type Object = map[string]any

var (
	fields  = rapid.SampledFrom([]string{"a", "b", "c d", `e."f"`})
	ordered = rapid.SampledFrom([]any{
		-1.0, 0.0, 4.25, 4.5, 7.0, float64(1 << 53), float64(1<<53 - 1),
		"2024-01-01", "2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00.000001Z", "2023-06-30T23:59:59Z", "1960-02-03",
	})
	scalars = rapid.OneOf(ordered, rapid.SampledFrom([]any{"", "7", "red", "Red", "true", "naïve\n", true, false}))
	lists   = rapid.Map(rapid.SliceOfN(scalars, 0, 3), func(values []any) any { return values })
)

// Metadata draws a document's metadata.
func Metadata() *rapid.Generator[Object] {
	return rapid.MapOf(fields, rapid.OneOf(scalars, lists, rapid.Just[any](nil)))
}

// Filter draws a filter that is nested at most depth deep.
func Filter(depth int) *rapid.Generator[Object] {
	return rapid.Custom(func(t *rapid.T) Object {
		filter := Object{}
		for range rapid.IntRange(0, 2).Draw(t, "members") {
			switch kind := rapid.SampledFrom([]string{"value", "operators", "operators", "$and", "$or", "$not"}).Draw(t, "kind"); {
			case kind == "operators":
				filter[fields.Draw(t, "field")] = operators(t)
			case kind == "value" || depth == 0:
				filter[fields.Draw(t, "field")] = scalars.Draw(t, "value")
			case kind == "$not":
				filter[kind] = Filter(depth-1).Draw(t, "negated")
			default:
				filter[kind] = rapid.SliceOfN(Filter(depth-1), 0, 3).Draw(t, "parts")
			}
		}
		return filter
	})
}

func operators(t *rapid.T) Object {
	operands := map[string]*rapid.Generator[any]{
		"$eq": scalars, "$ne": scalars, "$in": lists, "$nin": lists, "$exists": rapid.Bool().AsAny(),
		"$gt": ordered, "$gte": ordered, "$lt": ordered, "$lte": ordered,
	}
	names := rapid.SampledFrom([]string{"$eq", "$ne", "$in", "$nin", "$exists", "$gt", "$gte", "$lt", "$lte"})
	conditions := Object{}
	for _, name := range rapid.SliceOfN(names, 1, 2).Draw(t, "operators") {
		conditions[name] = operands[name].Draw(t, name)
	}
	return conditions
}

// Matches evaluates a drawn filter on drawn metadata.
func Matches(filter, metadata Object) bool {
	for name, operand := range filter {
		var holds bool
		switch name {
		case "$and":
			holds = !slices.ContainsFunc(operand.([]Object), func(f Object) bool { return !Matches(f, metadata) })
		case "$or":
			holds = slices.ContainsFunc(operand.([]Object), func(f Object) bool { return Matches(f, metadata) })
		case "$not":
			holds = !Matches(operand.(Object), metadata)
		default:
			holds = fieldMatches(metadata[name], operand)
		}
		if !holds {
			return false
		}
	}
	return true
}

func fieldMatches(field, conditions any) bool {
	values, isList := field.([]any)
	if !isList && field != nil {
		values = []any{field}
	}
	if _, isObject := conditions.(Object); !isObject {
		conditions = Object{"$eq": conditions}
	}
	some := func(operand any, orders ...int) bool {
		return slices.ContainsFunc(values, func(value any) bool { return slices.Contains(orders, compare(value, operand)) })
	}
	for operator, operand := range conditions.(Object) {
		list, _ := operand.([]any)
		among := slices.ContainsFunc(list, func(element any) bool { return some(element, 0) })
		if !map[string]bool{
			"$eq": some(operand, 0), "$ne": !some(operand, 0), "$in": among, "$nin": !among, "$exists": operand == (len(values) > 0),
			"$gt": some(operand, 1), "$gte": some(operand, 0, 1), "$lt": some(operand, -1), "$lte": some(operand, -1, 0),
		}[operator] {
			return false
		}
	}
	return true
}

// compare returns -1, 0 or 1, and 2 for values that differ and have no order.
func compare(a, b any) int {
	x, xIsNumber := a.(float64)
	y, yIsNumber := b.(float64)
	switch from, to := date(a), date(b); {
	case xIsNumber && yIsNumber:
		return cmp.Compare(x, y)
	case !from.IsZero() && !to.IsZero():
		return from.Compare(to)
	case a == b:
		return 0
	}
	return 2
}

func date(value any) time.Time {
	text, _ := value.(string)
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}
