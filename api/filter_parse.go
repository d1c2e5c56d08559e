package api

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	logicalOperators = []string{"$and", "$or", "$not"}
	fieldOperators   = []string{"$eq", "$ne", "$in", "$nin", "$gt", "$gte", "$lt", "$lte", "$exists", "$not"}
)

// UnmarshalJSON implements json.Unmarshaler.
func (f *Filter) UnmarshalJSON(data []byte) error {
	*f = Filter{}
	if jsontext.Value(data).Kind() == 'n' {
		return nil
	}
	p := filterParser{dec: jsontext.NewDecoder(bytes.NewBuffer(data))}
	root, err := p.filter(1)
	if err != nil {
		return BadRequestf("field %s: %v", fieldPath("/filter"+p.dec.StackPointer()), err)
	}
	if all, ok := root.(All); !ok || len(all) > 0 {
		*f = Filter{raw: bytes.Clone(data), root: root}
	}
	return nil
}

// filterParser reads a filter token by token, so it stops as soon as a limit is passed.
type filterParser struct {
	dec                *jsontext.Decoder
	conditions, values int
}

// filter reads an object of fields and logical operators.
func (p *filterParser) filter(depth int) (Condition, error) {
	return p.object(depth, func(name string) (Condition, error) {
		switch name {
		case "$and":
			conditions, err := p.filters(depth + 1)
			return All(conditions), err
		case "$or":
			conditions, err := p.filters(depth + 1)
			return Any(conditions), err
		case "$not":
			return negate(p.filter(depth + 1))
		}
		switch {
		case strings.HasPrefix(name, "$"):
			return nil, BadRequestf("unknown operator here%s", suggest(name, logicalOperators))
		case p.dec.PeekKind() == '{':
			return p.operators(name, depth)
		case p.dec.PeekKind() == '[':
			return nil, BadRequestf(`a list is ambiguous here; write {"$in": [...]}`)
		}
		return p.equals(name)
	})
}

func (p *filterParser) filters(depth int) ([]Condition, error) {
	var conditions []Condition
	err := p.list(func() error {
		condition, err := p.filter(depth)
		conditions = append(conditions, condition)
		return err
	})
	return conditions, err
}

// operators reads an object of conditions on one field.
func (p *filterParser) operators(field string, depth int) (Condition, error) {
	condition, err := p.object(depth, func(operator string) (Condition, error) {
		switch operator {
		case "$eq":
			return p.equals(field)
		case "$ne":
			return negate(p.equals(field))
		case "$in":
			return p.among(field)
		case "$nin":
			return negate(p.among(field))
		case "$gt", "$gte", "$lt", "$lte":
			return p.bound(field, operator)
		case "$exists":
			return p.exists(field)
		case "$not":
			return negate(p.operators(field, depth+1))
		}
		if !strings.HasPrefix(operator, "$") {
			return nil, BadRequestf("expected an operator; a nested field is written %s", Quote(field+"."+operator))
		}
		return nil, BadRequestf("unknown operator%s", suggest(operator, fieldOperators))
	})
	if all, ok := condition.(All); ok && len(all) == 0 {
		return nil, BadRequestf("expected an operator, such as $eq")
	}
	return condition, err
}

func (p *filterParser) equals(field string) (Condition, error) {
	value, err := p.value()
	return In{Field: field, Values: map[Value]struct{}{value: {}}}, err
}

func (p *filterParser) among(field string) (Condition, error) {
	in := In{Field: field, Values: map[Value]struct{}{}}
	return in, p.list(func() error {
		value, err := p.value()
		in.Values[value] = struct{}{}
		return err
	})
}

func (p *filterParser) bound(field, operator string) (Condition, error) {
	value, err := p.value()
	if err == nil && value.Kind != Number && value.Kind != Date {
		err = BadRequestf("expected a number, or a date such as 2024-05-31 or 2024-05-31T09:30:00Z")
	}
	return Range{Field: field, Bound: value, Above: operator[1] == 'g', Inclusive: strings.HasSuffix(operator, "e")}, err
}

func (p *filterParser) exists(field string) (Condition, error) {
	value, err := p.value()
	switch {
	case err != nil || value.Kind != Bool:
		return nil, BadRequestf("expected true or false")
	case value.Number == 0:
		return Not{Exists{field}}, nil
	}
	return Exists{field}, nil
}

func (p *filterParser) value() (Value, error) {
	token, err := p.dec.ReadToken()
	if err != nil {
		return Value{}, err
	}
	if p.values++; p.values > MaxFilterValues {
		return Value{}, BadRequestf("a filter may hold %d values", MaxFilterValues)
	}
	if token.Kind() == 'n' {
		return Value{}, BadRequestf(`null matches nothing; write {"$exists": false}`)
	}
	return parseValue(token)
}

// object reads an object whose members must all hold.
func (p *filterParser) object(depth int, member func(name string) (Condition, error)) (Condition, error) {
	if depth > MaxFilterDepth {
		return nil, BadRequestf("a filter may be nested %d deep", MaxFilterDepth)
	}
	if token, err := p.dec.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, BadRequestf("expected an object")
	}
	all := All{}
	for p.dec.PeekKind() != '}' {
		name, err := p.dec.ReadToken()
		if err != nil {
			return nil, err
		}
		condition, err := member(name.String())
		if err != nil {
			return nil, err
		}
		all = append(all, condition)
	}
	if p.conditions += max(len(all), 1); p.conditions > MaxFilterConditions {
		return nil, BadRequestf("a filter may hold %d conditions; use $in for many values", MaxFilterConditions)
	}
	_, err := p.dec.ReadToken()
	if len(all) == 1 {
		return all[0], err
	}
	return all, err
}

func (p *filterParser) list(element func() error) error {
	if token, err := p.dec.ReadToken(); err != nil || token.Kind() != '[' {
		return BadRequestf("expected a list")
	}
	for p.dec.PeekKind() != ']' {
		if err := element(); err != nil {
			return err
		}
	}
	_, err := p.dec.ReadToken()
	return err
}

func negate(c Condition, err error) (Condition, error) { return Not{c}, err }
