// Package loader turns a file's bytes into documents.
package loader

import (
	"cmp"
	"io"
	"iter"
	"mime"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/braid/braid/api"
)

// The media types that braid reads.
const (
	JSON      = "application/json"
	JSONLines = "application/x-ndjson"
	Markdown  = "text/markdown"
	PlainText = "text/plain"
)

// A loader yields the documents in UTF-8 input. id is for input that names none itself.
type loader func(id string, r io.Reader) iter.Seq2[api.Document, error]

var loaders = map[string]loader{
	JSON:                      whole(api.DecodeDocument),
	JSONLines:                 loadLines,
	"application/jsonl":       loadLines,
	"application/jsonlines":   loadLines,
	"application/x-jsonlines": loadLines,
	Markdown:                  whole(loadMarkdown),
	"text/x-markdown":         whole(loadMarkdown),
	PlainText:                 whole(loadPlainText),
}

var extensions = map[string]string{
	".md": Markdown, ".markdown": Markdown, ".mdx": Markdown,
	".txt": PlainText, ".text": PlainText,
	".jsonl": JSONLines, ".ndjson": JSONLines,
}

// TypeOf returns the media type that a file's name implies, or "" if braid does not read such files.
func TypeOf(name string) string { return extensions[strings.ToLower(filepath.Ext(name))] }

// Load yields the valid documents in r, and an error in place of each that is
// not; that error's document holds the id, if one could be read. Input is UTF-8,
// or UTF-16 with a byte-order mark. Without a content type it is a JSON document, or Markdown if it has an id.
func Load(id, contentType string, r io.Reader) iter.Seq2[api.Document, error] {
	fallback := JSON
	if id != "" {
		fallback = Markdown
	}
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(contentType, fallback))
	load, found := loaders[mediaType]
	if !found {
		return func(yield func(api.Document, error) bool) {
			yield(api.Document{ID: id}, api.BadRequestf("content type %s is not one of %s, %s, %s and %s",
				api.Quote(contentType), JSON, JSONLines, Markdown, PlainText))
		}
	}
	return load(id, Text(r))
}

// Text reads a text file as UTF-8, whichever encoding its byte-order mark names.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// whole makes a loader of a format that holds one document.
func whole(decode func(data []byte, id string) (api.Document, error)) loader {
	return func(id string, r io.Reader) iter.Seq2[api.Document, error] {
		return func(yield func(api.Document, error) bool) {
			data, err := io.ReadAll(io.LimitReader(r, api.MaxPutBytes+1))
			switch {
			case err != nil:
				yield(api.Document{ID: id}, err)
			case len(data) > api.MaxPutBytes:
				yield(api.Document{ID: id}, errTooLarge)
			default:
				yield(decode(data, id))
			}
		}
	}
}

var errTooLarge = api.BadRequestf("the document is larger than the limit of %d MiB", api.MaxPutBytes>>20)
