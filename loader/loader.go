// Package loader turns a file's bytes into documents.
package loader

import (
	"cmp"
	"io"
	"iter"
	"mime"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/braid/braid/api"
)

// Options say how to read records: the rows of a table, and the objects of JSON. The zero Options go by convention.
type Options struct {
	IDField, TitleField string
	// TextFields are joined by blank lines.
	TextFields []string
	// DayFirst says how a table's 01/02/2024 is read, where its column does not show that.
	DayFirst *bool
	// Notice, if set, is told what a user would not expect of a file that can be read.
	Notice func(id, message string)
}

// An input is a file that is being read. Its id is for the documents that name none themselves.
type input struct {
	Options
	io.Reader
	id, contentType string
}

type documents = iter.Seq2[api.Document, error]

// Load reads by convention; see [Options.Load].
func Load(id, contentType string, r io.Reader) iter.Seq2[api.Document, error] {
	return Options{}.Load(id, contentType, r)
}

// Load yields the valid documents in r, and an error in place of each that is not; that error's document
// holds the id, if one could be read. Text is UTF-8, or UTF-16 with a byte-order mark. Without
// a content type r is a JSON document, or Markdown if it has an id.
func (o Options) Load(id, contentType string, r io.Reader) iter.Seq2[api.Document, error] {
	f, found := formatOf(id, contentType)
	if !found {
		return only(api.Document{ID: id}, api.BadRequestf("content type %s is not one that braid reads: %s", api.Quote(contentType), knownFormats))
	}
	return f.load(input{o, r, id, contentType})
}

// IsSingle reports whether a body of this type is always one document, with the id that it is given.
func IsSingle(id, contentType string) bool {
	f, _ := formatOf(id, contentType)
	return !f.records
}

func formatOf(id, contentType string) (format, bool) {
	fallback := JSON
	if id != "" {
		fallback = Markdown
	}
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(contentType, fallback))
	f, found := byMediaType[mediaType]
	return f, found
}

// Text reads a text file as UTF-8, whichever encoding its byte-order mark names.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func only(doc api.Document, err error) documents {
	return func(yield func(api.Document, error) bool) { yield(doc, err) }
}

// single makes a loader of a format that holds one document. What is wrong with the file is the caller's fault.
func single(limit int, decode func(in input, data []byte) (api.Document, error)) func(input) documents {
	return func(in input) documents {
		data, err := readAll(in, limit)
		if err = cmp.Or(api.ValidateID(in.id), err); err != nil {
			return only(api.Document{ID: in.id}, err)
		}
		doc, err := decode(in, data)
		if doc.ID = in.id; err == nil {
			err = doc.Normalize()
		}
		if err != nil {
			return only(api.Document{ID: in.id}, api.BadRequestf("%v", err))
		}
		return only(doc, nil)
	}
}

// textual decodes a format's bytes first.
func textual(load func(input) documents) func(input) documents {
	return func(in input) documents {
		in.Reader = Text(in.Reader)
		return load(in)
	}
}

func readAll(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int) error {
	return api.BadRequestf("it is larger than the limit of %d MiB", limit>>20)
}
