package loader

import (
	"bytes"
	"errors"
	"html"
	"strings"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	markup "golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/braid/braid/api"
)

// loadHTML keeps a page's main content, as Markdown.
func loadHTML(in input, data []byte) (doc api.Document, err error) {
	if utf8.Valid(data) { // a page that names no charset would be read as Windows-1252
		in.contentType = HTML + "; charset=utf-8"
	}
	decoded, err := charset.NewReader(bytes.NewReader(data), in.contentType)
	if err != nil {
		return doc, errNoText
	}
	page, err := markup.Parse(Text(decoded))
	if err != nil {
		return doc, err
	}
	article, err := readability.FromDocument(page, nil)
	if err != nil || article.Node == nil {
		return doc, errors.Join(errNoText, err)
	}
	text, err := newConverter().ConvertNode(article.Node)
	if doc = (api.Document{Title: article.Title(), Text: html.UnescapeString(string(text)), Format: api.Markdown}); err == nil {
		err = checkExtracted(doc.Text)
	}
	return doc, err
}

// newConverter keeps headings, lists, code and tables. Addresses, pictures and emphasis would only take up a chunk's room.
func newConverter() *converter.Converter {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithSkipEmptyRows(true), table.WithSpanCellBehavior(table.SpanBehaviorMirror),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	c.Register.TagType("img", converter.TagTypeRemove, converter.PriorityEarly)
	for tag := range strings.FieldsSeq("a b strong i em") {
		c.Register.RendererFor(tag, converter.TagTypeInline, base.RenderAsPlaintextWrapper, converter.PriorityEarly)
	}
	return c
}
