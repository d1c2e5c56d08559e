package api

import (
	"cmp"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads a client's JSON into the struct that v points to. It refuses
// unknown and repeated fields, because a filter that is ignored leaks data.
// Its errors are [BadRequest]s that name the field.
func Decode(data []byte, v any) error {
	err := json.Unmarshal(data, v, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	return explainJSON(err, reflect.TypeOf(v))
}

func explainJSON(err error, root reflect.Type) error {
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return BadRequestf("field %s appears twice", fieldPath(syntax.JSONPointer))
		case errors.Is(err, io.ErrUnexpectedEOF):
			return BadRequestf("invalid JSON: it ends early, at byte %d", syntax.ByteOffset)
		}
		return BadRequestf("invalid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return BadRequestf("invalid JSON: %v", err)
	case errors.Is(err, json.ErrUnknownName):
		known := fieldNames(semantic.GoType)
		if len(known) == 0 {
			known = fieldNames(root)
		}
		return BadRequestf("unknown field %s%s", fieldPath(semantic.JSONPointer), suggest(semantic.JSONPointer.LastToken(), known))
	case semantic.JSONPointer == "":
		return BadRequestf("the body must be a JSON object")
	case errors.Is(err, strconv.ErrRange):
		return BadRequestf("field %s: the number is out of range", fieldPath(semantic.JSONPointer))
	}
	return BadRequestf("field %s must be %s", fieldPath(semantic.JSONPointer), describe(semantic.GoType))
}

func fieldPath(p jsontext.Pointer) string {
	return Quote(strings.Join(slices.Collect(p.Tokens()), "."))
}

func fieldNames(t reflect.Type) []string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Uint64:
		return "a whole number, zero or more"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// suggest ends a message about an unknown name with the nearest known one, or with all of them.
func suggest(name string, known []string) string {
	const mostEdits, longestName = 2, 40
	if len(name) <= longestName {
		edits := func(k string) int { return levenshtein.ComputeDistance(strings.ToLower(name), k) }
		nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(edits(a), edits(b)) })
		if edits(nearest) <= mostEdits {
			return "; did you mean " + Quote(nearest) + "?"
		}
	}
	return "; the choices are " + strings.Join(known, ", ")
}

// oneOf checks a field that takes a fixed set of words. The empty word stands for the default.
func oneOf[T ~string](field string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	known := make([]string, len(choices))
	for i, choice := range choices {
		known[i] = string(choice)
	}
	return BadRequestf("field %q: unknown value %s%s", field, Quote(string(value)), suggest(string(value), known))
}

func inRange[T int | float64](field string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return BadRequestf("field %q is %v; it must be from %v to %v", field, value, low, high)
}

func fits(field string, size, limit int) error {
	if size > limit {
		return BadRequestf("field %q is %d bytes; the limit is %d", field, size, limit)
	}
	return nil
}

// valueOr returns what an optional field holds, or its default.
func valueOr[T any](field *T, fallback T) T {
	if field == nil {
		return fallback
	}
	return *field
}
