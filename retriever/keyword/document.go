package keyword

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

const termsField, payloadField = "terms", "payload"

const (
	// contextWeight is how many words of the text one in a title or heading counts for.
	contextWeight = 2
	// nameFrequency is so high that a name scores about the same in a section of any length.
	nameFrequency = 10
)

// A Text is what is indexed for a chunk.
type Text struct {
	// Context is the title and the headings above the chunk, and Heading the last of them.
	Context, Heading string
	Body             string
}

// terms visits each occurrence of a term, with what it adds to the term's
// frequency, and returns the text's length. Stop words add nothing to that.
func (t Text) terms(a *analyzer.Analyzer, visit func(term string, frequency int)) (length uint32) {
	for text, weight := range t.fields {
		for token := range a.Tokens(text) {
			token.Walk(func(term analyzer.Term) {
				if visit(term.Text, weight); !term.Stop {
					length++
				}
			})
		}
	}
	if name := headingName(a, t.Heading); name != "" {
		visit(nameTerm(name), nameFrequency)
	}
	return length
}

func (t Text) fields(yield func(text string, weight int) bool) {
	_ = yield(t.Context, contextWeight) && yield(t.Body, 1)
}

// headingName returns the identifier that a heading defines, as "fs.watch(path)"
// and "E42: disk full" do, but not "Using fs.watch" or "GitHub tips".
func headingName(a *analyzer.Analyzer, heading string) string {
	heading = strings.Trim(heading, " `")
	for token := range a.Tokens(heading) {
		rest := strings.TrimLeft(heading[token.End:], " `")
		if token.Start == 0 && token.Exact && (rest == "" || strings.IndexByte("([=:", rest[0]) >= 0) {
			return token.Text
		}
		break
	}
	return ""
}

// nameTerm is the term of the sections that define an identifier. No word starts with a space.
func nameTerm(identifier string) string { return " " + strings.TrimLeft(identifier, "-") }

// An entryID is a bleve document's id. Ids are the one thing that a segment
// gives up without decompressing, so they carry all that scoring needs.
type entryID struct {
	slot   retriever.Slot
	length uint32
	// head is the first slot of the chunk's document, which stands for the document.
	head           retriever.Slot
	documentLength uint32
}

func (id entryID) String() string {
	data := make([]byte, 0, 16)
	for _, word := range []uint32{uint32(id.slot), id.length, uint32(id.head), id.documentLength} {
		data = binary.BigEndian.AppendUint32(data, word)
	}
	return string(data)
}

func parseEntryID(id []byte) (entryID, error) {
	if len(id) != 16 {
		return entryID{}, fmt.Errorf("the keyword index holds a foreign id %q", id)
	}
	word := func(i int) uint32 { return binary.BigEndian.Uint32(id[4*i:]) }
	return entryID{retriever.Slot(word(0)), word(1), retriever.Slot(word(2)), word(3)}, nil
}

type analyzedEntry struct {
	id       entryID
	document index.Document
}

// analyzeDocument makes a bleve document of each of a document's entries.
func analyzeDocument(a *analyzer.Analyzer, entries []Entry) []analyzedEntry {
	terms, analyzed := make([]index.TokenFrequencies, len(entries)), make([]analyzedEntry, len(entries))
	var total uint32
	for i, entry := range entries {
		terms[i], analyzed[i].id.length = analyze(a, entry.Text)
		total += analyzed[i].id.length
	}
	for i, entry := range entries {
		id := entryID{slot: entry.Slot, length: analyzed[i].id.length, head: entries[0].Slot, documentLength: total}
		analyzed[i] = analyzedEntry{id, newDocument(id, terms[i], entry.Payload)}
	}
	return analyzed
}

// analyze counts a text's terms, and returns them with its length.
func analyze(a *analyzer.Analyzer, text Text) (index.TokenFrequencies, uint32) {
	const bytesPerTerm = 10
	expected := min(len(text.Body)/bytesPerTerm, 512) + 1
	terms := make(index.TokenFrequencies, expected)
	var spare []index.TokenFreq
	return terms, text.terms(a, func(term string, frequency int) {
		seen := terms[term]
		if seen == nil {
			if len(spare) == 0 {
				spare = make([]index.TokenFreq, expected)
			}
			seen, spare = &spare[0], spare[1:]
			terms[term] = seen
		}
		seen.SetFrequency(seen.Frequency() + frequency)
	})
}

func newDocument(id entryID, terms index.TokenFrequencies, payload []byte) index.Document {
	return document.NewDocument(id.String()).
		AddField(&analyzedField{document.NewTextFieldWithIndexingOptions(termsField, nil, nil, index.IndexField), terms}).
		AddField(document.NewTextFieldWithIndexingOptions(payloadField, nil, payload, index.StoreField))
}

// An analyzedField hands bleve terms that are already counted.
type analyzedField struct {
	*document.TextField
	terms index.TokenFrequencies
}

func (f *analyzedField) Analyze() {}

// AnalyzedLength is constant because lengths are kept in ids. It must not be
// zero, which bleve's encoding of rare terms reserves.
func (f *analyzedField) AnalyzedLength() int { return 1 }

func (f *analyzedField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.terms }
