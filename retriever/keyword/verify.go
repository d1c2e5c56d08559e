package keyword

import (
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/braid/braid/retriever"
)

// Verify checks that the postings are exactly those of the entries' texts.
func (s *Snapshot) Verify(text func(retriever.Slot) (Text, error)) error {
	// Each occurrence of a term adds to a sum, and each posting takes as much away.
	var balance uint64
	occurrence := func(term string, slot retriever.Slot) uint64 { return xxhash.Sum64String(term) * (2*uint64(slot) + 1) }
	for _, slot := range s.stored() {
		indexed, err := text(slot)
		if err != nil {
			return err
		}
		indexed.terms(s.analyzer, func(term string, frequency int) { balance += uint64(frequency) * occurrence(term, slot) })
	}
	r, err := s.newReader()
	if err != nil {
		return err
	}
	for i := range r.cursors {
		c := &r.cursors[i]
		terms := c.dictionary.AutomatonIterator(nil, nil, nil)
		for entry, err := terms.Next(); entry != nil || err != nil; entry, err = terms.Next() {
			if err != nil {
				return err
			}
			r.read = r.read[:0]
			r.decode(c, []byte(entry.Term))
			for _, p := range r.read {
				balance -= uint64(p.value) * occurrence(entry.Term, p.slot)
			}
		}
	}
	if r.err == nil && balance != 0 {
		return errors.New("the postings do not match the stored texts")
	}
	return r.err
}
