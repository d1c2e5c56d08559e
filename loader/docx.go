package loader

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
)

// An element is a node of a Word file's XML. Namespaces are ignored, since Word has two sets of them.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*element `xml:",any"`
}

func (e *element) is(name string) bool { return e.XMLName.Local == name }

// find follows a path of children. It returns nil if there is none, and may be called on nil.
func (e *element) find(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	at := slices.IndexFunc(e.Children, func(child *element) bool { return child.is(path[0]) })
	if at < 0 {
		return nil
	}
	return e.Children[at].find(path[1:]...)
}

func (e *element) attribute(name string) string {
	for i := 0; e != nil && i < len(e.Attributes); i++ {
		if e.Attributes[i].Name.Local == name {
			return e.Attributes[i].Value
		}
	}
	return ""
}

func (e *element) value(path ...string) string { return e.find(path...).attribute("val") }

// each visits the outermost descendants with one of some names. It passes over
// deleted text, and the copy of a drawing that Word keeps for older programs.
func (e *element) each(visit func(*element), names ...string) {
	for i := 0; e != nil && i < len(e.Children); i++ {
		switch child := e.Children[i]; {
		case slices.Contains(names, child.XMLName.Local):
			visit(child)
		case !child.is("del") && !child.is("moveFrom") && !child.is("Fallback") && !child.is("pPr"):
			child.each(visit, names...)
		}
	}
}

// loadDOCX reads a Word file as Markdown, with its notes at the end.
func loadDOCX(_ input, data []byte) (doc api.Document, err error) {
	if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		return doc, errors.New("it is encrypted, or in Word's older format; save it as .docx without a password")
	}
	parts, err := readParts(data, "document", "styles", "footnotes", "endnotes")
	if err != nil {
		return doc, err
	}
	w := newWordWriter(parts["styles"])
	w.blocks(parts["document"])
	w.notes(parts["footnotes"], "footnote")
	w.notes(parts["endnotes"], "endnote")
	doc = api.Document{Text: w.String(), Format: api.Markdown}
	doc.Title = chunker.Title(doc.Text)
	return doc, cmp.Or(w.err, checkExtracted(doc.Text))
}

// readParts parses the first of some parts, and those of the rest that the file has.
func readParts(data []byte, names ...string) (map[string]*element, error) {
	const mostTags = 2_000_000 // each takes a few hundred bytes
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is damaged, or not a Word file")
	}
	parts, size, tags := map[string]*element{}, 0, 0
	for i, name := range names {
		file, err := archive.Open("word/" + name + ".xml")
		if errors.Is(err, fs.ErrNotExist) && i > 0 {
			continue
		}
		var content []byte
		if err == nil {
			content, err = readAll(file, maxMarkupBytes)
		}
		size, tags = size+len(content), tags+bytes.Count(content, []byte("<"))
		if api.CodeOf(err) == api.BadRequest || size > maxMarkupBytes || tags > mostTags {
			return nil, fmt.Errorf("it expands past the limit of %d MiB or %d tags", maxMarkupBytes>>20, mostTags)
		}
		if parts[name] = new(element); err == nil {
			err = xml.Unmarshal(content, parts[name])
		}
		if err != nil {
			return nil, fmt.Errorf("it is damaged, or not a Word file: %w", err)
		}
	}
	return parts, nil
}
