package replica

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
	"github.com/braid/braid/retriever/keyword"
	"github.com/braid/braid/retriever/vector"
)

// A Snapshot is a collection as of one version of its log. Everything in a
// reply comes from one Snapshot, so no reply mixes two versions of a document.
type Snapshot struct {
	Corpus    *retriever.Corpus
	Documents int
	Version   uint64

	postings     *keyword.Snapshot
	vectors      *vector.Snapshot
	fingerprints []fusion.Fingerprint

	sorting sync.Once
	byID    []*retriever.Document

	users  atomic.Int64
	closed func()
	// lastToHold is the slots that the next snapshot no longer has. Only the store touches it.
	lastToHold []retriever.Slot
}

// Retain adds a user, and reports whether the snapshot was still open. It always is to someone who is a user already.
func (s *Snapshot) Retain() bool {
	for {
		users := s.users.Load()
		if users == 0 || s.users.CompareAndSwap(users, users+1) {
			return users > 0
		}
	}
}

// Release removes a user.
func (s *Snapshot) Release() {
	if s.users.Add(-1) == 0 {
		_ = s.postings.Close() // only unmaps files
		s.closed()
	}
}

// Keyword returns the keyword retriever.
func (s *Snapshot) Keyword() *keyword.Snapshot { return s.postings }

// Vector returns the embedded vector retriever, which a keyword-only collection lacks.
func (s *Snapshot) Vector() *vector.Snapshot { return s.vectors }

// Fingerprint returns that of a chunk's text.
func (s *Snapshot) Fingerprint(slot retriever.Slot) fusion.Fingerprint { return s.fingerprints[slot] }

// Passage reads a chunk.
func (s *Snapshot) Passage(slot retriever.Slot) (Passage, error) {
	data, err := s.postings.Payload(slot)
	if err != nil {
		return Passage{}, err
	}
	return payload(data).passage()
}

// IndexedText reads a chunk with its context, as the keyword side has it.
func (s *Snapshot) IndexedText(slot retriever.Slot) (keyword.Text, error) {
	doc := s.Corpus.Chunk(slot).Document
	if doc.Chunks == 0 {
		return keyword.Text{}, nil
	}
	passage, err := s.Passage(slot)
	return indexedText(doc.Title, passage.Chunk, passage.Text), err
}

// Holding returns the chunks that pass a filter and hold every phrase.
func (s *Snapshot) Holding(ctx context.Context, filter api.Filter, phrases []analyzer.Phrase) (retriever.Selection, error) {
	return s.postings.Holding(ctx, s.Corpus.Select(filter), phrases, s.IndexedText)
}

// Document returns the one with an id, or nil. It looks at every document.
func (s *Snapshot) Document(id string) *retriever.Document {
	for doc := range s.Corpus.Documents(0) {
		if doc.ID == id {
			return doc
		}
	}
	return nil
}

// Join reads consecutive chunks of a document as one passage: the document's
// text from the start of the first to the end of the last.
func (s *Snapshot) Join(slots []retriever.Slot) (Passage, error) {
	joined, err := s.Passage(slots[0])
	if len(slots) == 1 || err != nil {
		return joined, err
	}
	text := []byte(joined.Text + joined.gap)
	for _, slot := range slots[1:] {
		next, err := s.Passage(slot)
		if err != nil {
			return Passage{}, err
		}
		text = append(append(text[:next.Start-joined.Start], next.Text...), next.gap...)
		joined.End, joined.LastPage = next.End, next.LastPage
	}
	joined.Text = string(text[:joined.End-joined.Start])
	return joined, nil
}

// After returns the documents whose ids sort after the given one, in order.
func (s *Snapshot) After(id string) []*retriever.Document {
	s.sorting.Do(func() {
		s.byID = slices.SortedFunc(s.Corpus.Documents(0), func(a, b *retriever.Document) int { return strings.Compare(a.ID, b.ID) })
	})
	at, found := slices.BinarySearchFunc(s.byID, id, func(doc *retriever.Document, id string) int { return strings.Compare(doc.ID, id) })
	if found {
		at++
	}
	return s.byID[at:]
}
