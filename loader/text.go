package loader

import (
	"bytes"
	"unicode/utf8"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
)

func loadPlainText(data []byte, id string) (api.Document, error) {
	doc := api.Document{ID: id, Text: string(data), Format: api.PlainText}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return api.Document{ID: id}, api.BadRequestf("it is not UTF-8 text; save it as UTF-8")
	}
	return doc, api.ValidateID(id)
}

func loadMarkdown(data []byte, id string) (api.Document, error) {
	doc, err := loadPlainText(data, id)
	doc.Format, doc.Title = api.Markdown, chunker.Title(doc.Text)
	return doc, err
}
