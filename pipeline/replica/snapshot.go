package replica

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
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
func (s *Snapshot) Keyword() retriever.Retriever { return s.postings }

// Vector returns the embedded vector retriever, which a keyword-only collection lacks.
func (s *Snapshot) Vector() retriever.Retriever { return s.vectors }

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
		joined.End = next.End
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
