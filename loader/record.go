package loader

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
)

// The names that a record's fields have by convention, the likeliest first.
var (
	idNames    = []string{"id", "doc id", "document id"}
	titleNames = []string{"title", "subject", "question", "name"}
	textNames  = []string{"text", "content", "contents", "page content", "body", "answer", "description", "abstract"}
)

// A record is a row of a table or an object of JSON.
type record map[string]jsontext.Value

// roles says which fields make the document. The others are its metadata.
type roles struct {
	id, title string
	text      []string
}

func (o Options) wantedNames() []string {
	given := slices.DeleteFunc(append([]string{o.IDField, o.TitleField}, o.TextFields...), func(name string) bool { return name == "" })
	return slices.Concat(given, idNames, titleNames, textNames)
}

func (o Options) roles(fields []string) (r roles, err error) {
	find := func(given string, customary []string) string {
		if given != "" {
			customary = []string{given}
		}
		for _, name := range customary {
			if slices.Contains(fields, name) {
				return name
			}
			if at := slices.IndexFunc(fields, func(field string) bool { return SameName(field, name) }); at >= 0 {
				return fields[at]
			}
		}
		if given != "" {
			err = api.BadRequestf("there is no field %s among %.200q", api.Quote(given), fields)
		}
		return ""
	}
	r.id, r.title = find(o.IDField, idNames), find(o.TitleField, titleNames)
	for _, name := range o.TextFields {
		r.text = append(r.text, find(name, nil))
	}
	if found := find("", textNames); len(r.text) == 0 && found != "" {
		r.text = []string{found}
	}
	if len(r.text) == 0 && !slices.Contains(fields, "chunks") {
		err = api.BadRequestf(`none of the fields %.200q is called text, content or body; name one with --text-field`, fields)
	}
	return r, err
}

// document makes the document of a record. One without an id is named by its file and its number there.
func (in input) document(fields record, r roles, number int) (api.Document, error) {
	wire, fallbackID := record{}, ""
	if r.id != "" {
		wire["id"] = fields[r.id]
	} else if in.id != "" {
		fallbackID = fmt.Sprint(in.id, "#", number)
	}
	var texts []string
	for _, name := range r.text {
		texts = append(texts, asText(fields[name]))
	}
	wire["title"], wire["text"] = quote(asText(fields[r.title])), quote(strings.Join(texts, "\n\n"))
	err := wire.takeRest(fields, append([]string{r.id, r.title}, r.text...))
	data, _ := json.Marshal(wire) // its values came from JSON
	if err != nil {
		return api.Document{ID: api.PeekID(data, fallbackID)}, err
	}
	return api.DecodeDocument(data, fallbackID)
}

// takeRest passes on the fields that braid's own documents have, and gathers the others as metadata.
func (wire record) takeRest(fields record, used []string) error {
	metadata := record{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[name]; {
		case slices.Contains(used, name):
		case name == "metadata" && value.Kind() == '{':
			var own record
			if err := api.Decode(value, &own); err != nil {
				return err
			}
			maps.Copy(metadata, own)
		case value.Kind() == '{' && levenshtein.ComputeDistance(strings.ToLower(name), "metadata") <= 2:
			// Its fields would lie one level down, where no filter looks for them.
			return api.BadRequestf(`unknown field %s; did you mean "metadata"?`, api.Quote(name))
		case (name == "vector" || name == "chunks") && value.Kind() == '[', name == "format" && api.Format(asText(value)).IsKnown():
			wire[name] = value
		case metadata[name] == nil:
			metadata[name] = value
		}
	}
	if len(metadata) > 0 {
		wire["metadata"], _ = json.Marshal(metadata, json.Deterministic(true))
	}
	return nil
}

// asText returns a string's content, a list's items as paragraphs, and anything else as JSON has it.
func asText(value jsontext.Value) string {
	var text string
	var texts []string
	switch {
	case len(value) == 0 || json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &texts) == nil:
		return strings.Join(texts, "\n\n")
	}
	return string(value)
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // the text is known to be UTF-8
	return quoted
}
