package keyword

import (
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// Verify checks that the postings are exactly those of the entries' texts.
func (s *Snapshot) Verify(text func(retriever.Slot) (string, error)) error {
	// Each occurrence of a term adds to a sum, and each posting takes as much away.
	var balance uint64
	occurrence := func(term string, slot retriever.Slot) uint64 { return xxhash.Sum64String(term) * (2*uint64(slot) + 1) }
	for _, id := range s.entries() {
		indexed, err := text(id.slot)
		if err != nil {
			return err
		}
		for token := range analyzer.Tokens(indexed) {
			token.Walk(func(term analyzer.Term) { balance += occurrence(term.Text, id.slot) })
		}
	}
	sc, err := s.newScorer(1)
	if err != nil {
		return err
	}
	for i := range sc.cursors {
		c := &sc.cursors[i]
		terms := c.dictionary.AutomatonIterator(nil, nil, nil)
		for entry, err := terms.Next(); entry != nil || err != nil; entry, err = terms.Next() {
			if err == nil {
				c.postings, err = c.dictionary.PostingsList([]byte(entry.Term), c.Deleted(), c.postings)
			}
			if err != nil {
				return err
			}
			for _, p := range sc.decode(c) {
				balance -= uint64(p.frequency) * occurrence(entry.Term, c.ids[p.number].slot)
			}
		}
	}
	if sc.err == nil && balance != 0 {
		return errors.New("the postings do not match the stored texts")
	}
	return sc.err
}
