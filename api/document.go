package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Format says how a document's text is structured.
type Format string

// The formats. A document that names none is read as Markdown.
const (
	Markdown   Format = "markdown"
	PlainText  Format = "text"
	SourceCode Format = "code"
)

// IsKnown reports whether f is one of the formats.
func (f Format) IsKnown() bool { return f == Markdown || f == PlainText || f == SourceCode }

// A Document is the body of a put. Only ID and Text are required.
type Document struct {
	ID       string   `json:"id"`
	Title    string   `json:"title,omitempty"`
	Text     string   `json:"text"`
	Format   Format   `json:"format,omitempty"`
	Metadata Metadata `json:"metadata,omitzero"`
	// Pages holds the byte offset in Text at which each page starts.
	Pages []int `json:"pages,omitempty"`
	// Source says where the document came from, such as a file's path. braid only keeps it.
	Source string `json:"source,omitempty"`
	// Chunks replaces braid's own chunking.
	Chunks []Chunk `json:"chunks,omitempty"`
	// Vector makes the whole text one chunk with this vector.
	Vector Embedding `json:"vector,omitempty"`
}

// A Chunk is a passage that a producer cut itself, given by its byte offsets in
// the document's text or by its own text. One without a Vector is embedded by braid.
type Chunk struct {
	Start  int       `json:"start,omitzero"`
	End    int       `json:"end,omitzero"`
	Text   string    `json:"text,omitempty"`
	Vector Embedding `json:"vector,omitempty"`
}

// DecodeDocument reads and validates a document. It takes BEIR's "_id" for
// "id", and fallbackID where there is neither. Along with an error it returns
// the id, if it could read one, so that the failure can be filed under it.
func DecodeDocument(data []byte, fallbackID string) (Document, error) {
	var wire struct {
		Document
		ID     jsontext.Value `json:"id"`
		BEIRID jsontext.Value `json:"_id"`
		Text   *string        `json:"text"`
	}
	if err := Decode(data, &wire); err != nil {
		return Document{ID: PeekID(data, fallbackID)}, err
	}
	doc := wire.Document
	var err error
	if doc.ID, err = chooseID(wire.ID, wire.BEIRID, fallbackID); err != nil {
		return Document{}, err
	}
	switch {
	case wire.Text != nil:
		doc.Text = *wire.Text
	case len(doc.Chunks) == 0:
		return doc, cmp.Or(ValidateID(doc.ID), BadRequestf(`field "text" is missing`))
	}
	err = doc.Normalize()
	return doc, err
}

// PeekID returns the id of a document or delete, whatever else is wrong with it.
func PeekID(data []byte, fallbackID string) string {
	var wire struct {
		ID     jsontext.Value `json:"id"`
		BEIRID jsontext.Value `json:"_id"`
	}
	_ = json.Unmarshal(data, &wire) // an id that stands before a syntax error is still read
	id, _ := chooseID(wire.ID, wire.BEIRID, fallbackID)
	return id
}

func chooseID(id, beirID jsontext.Value, fallback string) (string, error) {
	if id == nil {
		id = beirID
	} else if beirID != nil && string(id) != string(beirID) {
		return "", BadRequestf(`fields "id" and "_id" differ; give one`)
	}
	switch {
	case id == nil:
		return fallback, nil
	case id.Kind() == '"':
		text, err := jsontext.AppendUnquote(nil, id)
		return string(text), err
	case id.Kind() == '0' && !strings.ContainsAny(string(id), ".eE"):
		return string(id), nil // a database key, kept digit for digit
	}
	return "", BadRequestf(`field "id" must be a string or a whole number`)
}

// A Deletion is the body of a delete.
type Deletion struct {
	ID string `json:"id"`
}

// DecodeDelete reads the body of a delete and returns the id.
func DecodeDelete(data []byte) (string, error) {
	var wire struct {
		ID jsontext.Value `json:"id"`
	}
	if err := Decode(data, &wire); err != nil {
		return PeekID(data, ""), err
	}
	id, err := chooseID(wire.ID, nil, "")
	return id, cmp.Or(err, ValidateID(id))
}

// ValidateID checks a document's id.
func ValidateID(id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return BadRequestf(`field "id" is missing or empty`)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return BadRequestf(`field "id" must be UTF-8 without control characters: %s`, Quote(id))
	}
	return fits("id", len(id), MaxIDBytes)
}

// Normalize validates the document and rewrites its own chunks, however they
// were given, as offsets into Text.
func (d *Document) Normalize() error {
	if !utf8.ValidString(d.Title) || !utf8.ValidString(d.Text) {
		return BadRequestf(`fields "title" and "text" must be UTF-8`)
	}
	if err := cmp.Or(
		ValidateID(d.ID),
		fits("title", len(d.Title), MaxTitleBytes),
		fits("text", len(d.Text), MaxPutBytes),
		oneOf("format", d.Format, Markdown, PlainText, SourceCode),
		fits("source", len(d.Source), MaxTitleBytes),
	); err != nil {
		return err
	}
	if len(d.Pages) > 0 && (len(d.Pages) > MaxChunks || d.Pages[0] != 0 || !slices.IsSorted(d.Pages) || d.Pages[len(d.Pages)-1] > len(d.Text)) {
		return BadRequestf(`field "pages" must be up to %d offsets in the text, in order from 0`, MaxChunks)
	}
	if d.Vector != nil {
		if len(d.Chunks) > 0 {
			return BadRequestf(`fields "vector" and "chunks" exclude each other; give each chunk its vector`)
		}
		d.Chunks, d.Vector = []Chunk{{End: len(d.Text), Vector: d.Vector}}, nil
		return ValidateVector("vector", d.Chunks[0].Vector)
	}
	return d.locateChunks()
}

func (d *Document) locateChunks() error {
	if len(d.Chunks) > MaxChunks {
		return BadRequestf(`field "chunks" has %d entries; the limit is %d`, len(d.Chunks), MaxChunks)
	}
	chunks := append([]Chunk(nil), d.Chunks...) // the caller may share its slice
	if d.Text == "" {
		d.Text = joinChunks(chunks)
	}
	previous, total := Chunk{Start: -1}, 0
	for i := range chunks {
		field := fmt.Sprintf("chunks.%d", i)
		if err := chunks[i].locate(field, d.Text, previous); err != nil {
			return err
		}
		if chunks[i].Vector != nil {
			if err := ValidateVector(field+".vector", chunks[i].Vector); err != nil {
				return err
			}
		}
		previous = chunks[i]
		total += previous.End - previous.Start
	}
	d.Chunks = chunks
	return fits("chunks", total, 2*MaxPutBytes)
}

// joinChunks makes a document's text from chunks that came without one.
func joinChunks(chunks []Chunk) string {
	var text strings.Builder
	for i := range chunks {
		if i > 0 {
			text.WriteString("\n\n")
		}
		chunks[i].Start = text.Len()
		text.WriteString(chunks[i].Text)
		chunks[i].End = text.Len()
	}
	return text.String()
}

func (c *Chunk) locate(field, text string, previous Chunk) error {
	if c.End == 0 && c.Text != "" {
		// The earliest place that both starts and ends after the previous chunk.
		from := max(previous.Start+1, previous.End-len(c.Text)+1)
		at := strings.Index(text[min(from, len(text)):], c.Text)
		if at < 0 {
			return BadRequestf("field %q: its text is not in the document's text, after the chunk before it", field)
		}
		c.Start, c.End = from+at, from+at+len(c.Text)
	}
	switch {
	case c.Start < 0 || c.End > len(text) || c.Start > c.End || (c.Start == c.End && text != ""):
		return BadRequestf("field %q: bytes %d to %d are not a part of the text, which has %d", field, c.Start, c.End, len(text))
	case c.Start <= previous.Start || c.End < previous.End:
		return BadRequestf("field %q: chunks must be in the order of the text", field)
	case !utf8.ValidString(text[c.Start:c.End]):
		return BadRequestf("field %q cuts through a character; offsets count UTF-8 bytes", field)
	case c.Text != "" && c.Text != text[c.Start:c.End]:
		return BadRequestf("field %q: its text is not bytes %d to %d of the document's text", field, c.Start, c.End)
	}
	c.Text = ""
	return nil
}

// HasVectors reports whether a document leaves nothing to embed.
func (d *Document) HasVectors() bool {
	return d.Vector != nil || len(d.Chunks) > 0 && !slices.ContainsFunc(d.Chunks, func(c Chunk) bool { return c.Vector == nil })
}
