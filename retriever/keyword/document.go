package keyword

import (
	"encoding/binary"
	"fmt"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

const termsField, payloadField = "terms", "payload"

// An entryID is a bleve document's id. Ids are the one thing that a segment
// gives up without decompressing, so they carry all that scoring needs.
type entryID struct {
	slot   retriever.Slot
	length uint32
}

func (id entryID) String() string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(id.slot)<<32|uint64(id.length)))
}

func parseEntryID(id []byte) (entryID, error) {
	if len(id) != 8 {
		return entryID{}, fmt.Errorf("the keyword index holds a foreign id %q", id)
	}
	return entryID{retriever.Slot(binary.BigEndian.Uint32(id)), binary.BigEndian.Uint32(id[4:])}, nil
}

// analyze makes an entry's bleve document. Stop words are indexed, but add nothing to its length.
func analyze(entry Entry) (index.Document, entryID) {
	const bytesPerTerm = 10
	expected := min(len(entry.Text)/bytesPerTerm, 512) + 1
	field := &analyzedField{
		TextField: document.NewTextFieldWithIndexingOptions(termsField, nil, nil, index.IndexField),
		terms:     make(index.TokenFrequencies, expected),
	}
	id := entryID{slot: entry.Slot}
	var spare []index.TokenFreq
	count := func(term analyzer.Term) {
		seen := field.terms[term.Text]
		if seen == nil {
			if len(spare) == 0 {
				spare = make([]index.TokenFreq, expected)
			}
			seen, spare = &spare[0], spare[1:]
			field.terms[term.Text] = seen
		}
		seen.SetFrequency(seen.Frequency() + 1)
		if !term.Stop {
			id.length++
		}
	}
	for token := range analyzer.Tokens(entry.Text) {
		token.Walk(count)
	}
	return document.NewDocument(id.String()).AddField(field).
		AddField(document.NewTextFieldWithIndexingOptions(payloadField, nil, entry.Payload, index.StoreField)), id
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
