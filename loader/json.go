package loader

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
)

// loadLines reads JSON Lines: a record on each line.
func loadLines(in input) documents {
	return func(yield func(api.Document, error) bool) {
		number := 0
		for line, err := range Lines(in) {
			var doc api.Document
			if number++; err == nil {
				doc, err = in.object(line.Data, number)
			}
			if !yield(doc, line.Explain(err)) {
				return
			}
		}
	}
}

// object reads a record, which is most often one of braid's own documents already.
func (in input) object(data []byte, number int) (api.Document, error) {
	if in.IDField == "" && in.TitleField == "" && in.TextFields == nil {
		if doc, err := api.DecodeDocument(data, ""); err == nil {
			return doc, nil
		}
	}
	var fields record
	if err := api.Decode(data, &fields); err != nil {
		return api.Document{ID: api.PeekID(data, "")}, err
	}
	r, err := in.roles(slices.Sorted(maps.Keys(fields)))
	if err != nil {
		return api.Document{ID: api.PeekID(data, "")}, err
	}
	return in.document(fields, r, number)
}

// loadJSON reads an array of records. Anything else goes to strict, if that is given.
func loadJSON(strict func(data []byte, id string) (api.Document, error)) func(input) documents {
	return func(in input) documents {
		data, err := readAll(in, maxRecordsBytes)
		switch {
		case err != nil:
			return only(api.Document{ID: in.id}, err)
		case strict != nil && jsontext.Value(data).Kind() != '[':
			return only(strict(data, in.id))
		case strict != nil || isRecords(data):
			return in.array(data)
		}
		return in.lone(data)
	}
}

func isRecords(data []byte) bool {
	rest, isArray := bytes.CutPrefix(bytes.TrimSpace(data), []byte("["))
	return isArray && jsontext.Value(rest).Kind() == '{'
}

func (in input) array(data []byte) documents {
	var items []jsontext.Value
	if err := api.Decode(data, &items); err != nil {
		return only(api.Document{}, err)
	}
	return func(yield func(api.Document, error) bool) {
		for i, item := range items {
			doc, err := in.object(item, i+1)
			if err != nil {
				err = fmt.Errorf("record %d: %w", i+1, err)
			}
			if !yield(doc, err) {
				return
			}
		}
	}
}

// lone reads a file that is one record, or wraps one array of them. Any other, such as a program's settings, is read as code.
func (in input) lone(data []byte) documents {
	var fields record
	var lists []jsontext.Value
	_ = json.Unmarshal(data, &fields) // it may be no object
	for _, value := range fields {
		var items []record
		if isRecords(value) && json.Unmarshal(value, &items) == nil {
			if _, err := in.roles(slices.Collect(maps.Keys(items[0]))); err == nil {
				lists = append(lists, value)
			}
		}
	}
	r, err := in.roles(slices.Sorted(maps.Keys(fields)))
	switch {
	case len(lists) == 1 && fields["chunks"] == nil && fields["text"] == nil:
		return in.array(lists[0])
	case err == nil && (r.id != "" || fields["description"] == nil):
		if r.id == "" {
			r.id, fields["id"] = "id", quote(in.id)
		}
		return only(in.document(fields, r, 1))
	case !jsontext.Value(data).IsValid():
		return only(api.Document{ID: in.id}, api.Decode(data, new(any)))
	}
	in.Reader = bytes.NewReader(data)
	return single(api.MaxPutBytes, loadCode)(in)
}
