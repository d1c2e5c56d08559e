package api

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Metadata is a document's JSON object of fields. It is returned as it was
// sent; filters see it flattened, with dots between the names of nested objects.
// The zero Metadata has no fields.
type Metadata struct {
	raw    jsontext.Value
	fields []Field // by name
}

// A Field is one value of a document's metadata. A list gives one Field for each element.
type Field struct {
	Name  string
	Value Value
}

// NewMetadata converts a map or struct.
func NewMetadata(fields any) (Metadata, error) {
	var m Metadata
	err := convert(fields, &m)
	return m, err
}

// convert sends a Go value through JSON, so that it meets the checks that the wire applies.
func convert(from any, to json.Unmarshaler) error {
	data, err := json.Marshal(from, json.Deterministic(true))
	if err != nil {
		return BadRequestf("%v", err)
	}
	return to.UnmarshalJSON(data)
}

// IsZero reports whether there is no object at all.
func (m Metadata) IsZero() bool { return m.raw == nil }

// Fields returns every value, ordered by name. The caller must not change them.
func (m Metadata) Fields() []Field { return m.fields }

// equals ignores how the JSON was written.
func (m Metadata) equals(other Metadata) bool {
	canonical := func(m Metadata) string {
		data, _ := m.MarshalJSON()
		value := jsontext.Value(data).Clone()
		_ = value.Canonicalize() // it has been parsed before
		return string(value)
	}
	return canonical(m) == canonical(other)
}

// named returns the values of one field.
func (m Metadata) named(name string) []Field {
	start, _ := slices.BinarySearchFunc(m.fields, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
	end := start
	for end < len(m.fields) && m.fields[end].Name == name {
		end++
	}
	return m.fields[start:end]
}

// MarshalJSON implements [json.Marshaler].
func (m Metadata) MarshalJSON() ([]byte, error) {
	if m.IsZero() {
		return []byte("{}"), nil
	}
	return m.raw, nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Metadata) UnmarshalJSON(data []byte) error {
	*m = Metadata{}
	switch jsontext.Value(data).Kind() {
	case 'n':
		return nil
	case '{':
	default:
		return BadRequestf(`field "metadata" must be an object`)
	}
	if err := fits("metadata", len(data), MaxMetadataBytes); err != nil {
		return err
	}
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(data))
	if err := m.flatten(dec, ""); err != nil {
		return err
	}
	slices.SortStableFunc(m.fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	m.raw = bytes.Clone(data)
	return nil
}

// Making a decoder takes as long as reading most metadata.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// flatten collects the scalars of the next JSON value. Its path starts with a dot.
func (m *Metadata) flatten(dec *jsontext.Decoder, path string) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if dec.StackDepth() > MaxMetadataDepth || len(path) > MaxIDBytes {
		return BadRequestf(`field "metadata" is nested more than %d deep, or has a name of more than %d bytes`, MaxMetadataDepth, MaxIDBytes)
	}
	switch kind := token.Kind(); kind {
	case 'n':
		return nil
	case '{', '[':
		for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
			inner := path
			if kind == '{' {
				name, err := dec.ReadToken()
				if err != nil {
					return err
				}
				inner += "." + name.String()
			}
			if err := m.flatten(dec, inner); err != nil {
				return err
			}
		}
		_, err := dec.ReadToken()
		return err
	default:
		value, err := parseValue(token)
		if err != nil {
			return BadRequestf("field %s: %v", Quote("metadata"+path), err)
		}
		// Every document repeats the same few names.
		m.fields = append(m.fields, Field{Name: unique.Make(path[1:]).Value(), Value: value})
		return nil
	}
}
