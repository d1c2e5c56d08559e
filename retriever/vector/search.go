package vector

import (
	"context"
	"fmt"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/retriever"
)

const (
	// leastDepth is the shortest list from which a search judges whether it has looked far enough.
	leastDepth = 100
	// breadth is the length of the first shortlist, in multiples of the depth.
	breadth = 12
	// A search ends with a round that replaced no more than one in this many of the best hits.
	settled = 12
)

// A Snapshot searches the index as it was at one moment.
type Snapshot struct {
	vectors table
	codes   codes
}

var _ retriever.Retriever = (*Snapshot)(nil)

// Retrieve implements [retriever.Retriever]. The score is the cosine.
//
// It scores a shortlist in rounds, until one hardly changes the best hits. If
// that takes half the list, the codes tell little about these vectors, and it
// starts again with a longer one. A selection no longer than the list is searched exactly.
func (s *Snapshot) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	if len(q.Vector) != s.vectors.dimensions {
		return nil, fmt.Errorf("the query has %d dimensions, and the index %d", len(q.Vector), s.vectors.dimensions)
	}
	selected, limit := q.Corpus.Select(q.Filter), q.Limit
	q.Limit = max(limit, leastDepth)
	for length := breadth * q.Limit; ctx.Err() == nil; length *= 4 {
		if top := retriever.NewTop(q); s.search(q.Vector, selected, length, top) {
			hits := top.Hits()
			return hits[:min(limit, len(hits))], nil
		}
	}
	return nil, ctx.Err()
}

// search reports whether a shortlist of this length was enough.
func (s *Snapshot) search(query []float32, selected retriever.Selection, length int, top *retriever.Top) bool {
	if selected.Size <= length {
		slots := make([]retriever.Slot, 0, selected.Size)
		for slot := range selected.EachSet() {
			slots = append(slots, retriever.Slot(slot))
		}
		s.score(query, slots, top)
		return true
	}
	shortlist := s.codes.probe(query).shortlist(selected, length)
	for round := range slices.Chunk(shortlist[:length/2], length/breadth) {
		if s.score(query, round, top) <= top.Limit()/settled {
			return true
		}
	}
	return false
}

// score offers slots to top, and returns how many it took.
func (s *Snapshot) score(query []float32, slots []retriever.Slot, top *retriever.Top) (taken int) {
	for batch := range slices.Chunk(slots, 16) {
		s.vectors.prefetch(batch)
		for _, slot := range batch {
			if top.Offer(slot, float64(f32.DotProduct(query, s.vectors.at(slot)))) {
				taken++
			}
		}
	}
	return taken
}
