package loader

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
)

func checkText(data []byte) error {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return nil
}

func loadPlainText(_ input, data []byte) (api.Document, error) {
	return api.Document{Text: string(data), Format: api.PlainText}, checkText(data)
}

// loadCode takes the file's name for a title, since that says what the code is about.
func loadCode(in input, data []byte) (api.Document, error) {
	return api.Document{Title: path.Base(in.id), Text: string(data), Format: api.SourceCode}, checkText(data)
}

func loadMarkdown(_ input, data []byte) (doc api.Document, err error) {
	doc = api.Document{Text: string(data), Format: api.Markdown}
	if err := checkText(data); err != nil {
		return doc, err
	}
	var fields map[string]any
	if err = yaml.Unmarshal([]byte(chunker.FrontMatter(doc.Text)), &fields); err == nil && len(fields) > 0 {
		doc.Metadata, err = api.NewMetadata(fields)
	}
	if err != nil {
		return doc, fmt.Errorf("its front matter: %w", err)
	}
	title, _ := fields["title"].(string)
	doc.Title = cmp.Or(title, chunker.Title(doc.Text))
	return doc, nil
}
