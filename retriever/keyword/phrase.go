package keyword

import (
	"cmp"
	"context"

	"github.com/bits-and-blooms/bitset"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// Holding returns those of the allowed chunks that hold every phrase. The index
// has no positions, so it reads the text of each chunk that has all the words.
func (s *Snapshot) Holding(ctx context.Context, allowed retriever.Selection, phrases []analyzer.Phrase, text func(retriever.Slot) (Text, error)) (retriever.Selection, error) {
	r, err := s.newReader()
	if err != nil {
		return retriever.Selection{}, err
	}
	chosen := allowed.Clone()
	for _, phrase := range phrases {
		for _, term := range phrase.Terms {
			holders := bitset.New(chosen.Len())
			for _, p := range r.frequencies(term) {
				holders.Set(uint(p.slot))
			}
			if chosen.InPlaceIntersection(holders); r.err != nil || ctx.Err() != nil {
				return retriever.Selection{}, cmp.Or(r.err, ctx.Err())
			}
		}
	}
	for slot := range chosen.EachSet() {
		t, err := text(retriever.Slot(slot))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return retriever.Selection{}, err
		}
		chosen.SetTo(slot, s.analyzer.Holds(t.Context+"\n"+t.Body, phrases))
	}
	return retriever.Selection{BitSet: chosen, Size: int(chosen.Count())}, nil
}
