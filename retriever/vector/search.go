package vector

import (
	"context"
	"fmt"
	"slices"

	"github.com/braid/braid/retriever"
)

const (
	// leastDepth is the shortest list that a search gathers, however few hits it returns.
	leastDepth = 100
	// breadth is the length of the first shortlist, in multiples of the depth.
	breadth = 12
	// A search ends when it has scored surplus times as many vectors as it wants, and patience times
	// as many as it had scored when its leading hits last changed. Those are the first depth/leaders.
	// Much more patience sends over one real query in a hundred through a far longer list.
	surplus, patience, leaders = 3, 4, 6
	// exactBelow is the amount of numbers that it takes no longer to score than to choose among.
	exactBelow = 500_000
	batchSize  = 16
)

// A Snapshot searches the index as it was at one moment.
type Snapshot struct {
	vectors table
	codes   codes
}

var _ retriever.Retriever = (*Snapshot)(nil)

// Retrieve implements [retriever.Retriever]. The score is the cosine.
//
// It scores a shortlist in order until the leading hits have long stopped
// changing. If they do not, the codes tell little about these vectors, and it
// starts again with a longer list, up to an exact search.
func (s *Snapshot) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	if len(q.Vector) != s.vectors.dimensions {
		return nil, fmt.Errorf("the query has %d dimensions, and the index %d", len(q.Vector), s.vectors.dimensions)
	}
	q.Among = new(q.Allowed())
	query, limit := newFixed(q.Vector), q.Limit
	q.Limit = max(limit, leastDepth)
	for length := breadth * q.Limit; ctx.Err() == nil; length *= 4 {
		if hits, enough := s.search(q, query, length); enough {
			return hits[:min(limit, len(hits))], nil
		}
	}
	return nil, ctx.Err()
}

// Locate implements [retriever.Locator], by an exact search.
func (s *Snapshot) Locate(ctx context.Context, q retriever.Query, doc *retriever.Document) (retriever.Place, error) {
	var all retriever.Census
	query := newFixed(q.Vector)
	for slot := range q.Allowed().EachSet() {
		all.Offer(retriever.Slot(slot), query.cosine(s.vectors.at(retriever.Slot(slot))))
	}
	return all.Locate(q.Corpus, doc), ctx.Err()
}

// Cosine compares two live slots.
func (s *Snapshot) Cosine(a, b retriever.Slot) float64 {
	return s.vectors.at(a).cosine(s.vectors.at(b))
}

// Holds reports whether a live slot has a vector.
func (s *Snapshot) Holds(slot retriever.Slot, vector []float32) bool {
	return slices.Equal(s.vectors.at(slot), newFixed(vector))
}

func (s *Snapshot) search(q retriever.Query, query fixed, length int) (hits []retriever.Hit, enough bool) {
	selected := *q.Among
	exact := selected.Size <= max(length, exactBelow/len(q.Vector))
	var slots []retriever.Slot
	if exact {
		slots = make([]retriever.Slot, 0, selected.Size)
		for slot := range selected.EachSet() {
			slots = append(slots, retriever.Slot(slot))
		}
	} else {
		slots = s.codes.probe(query).shortlist(selected, length)[:length*2/3] // its tail has gaps
	}
	top, leading := retriever.NewTop(q), retriever.NewTop(retriever.Query{Corpus: q.Corpus, Limit: q.Limit / leaders})
	scored, lastChange := 0, 0
	for batch := range slices.Chunk(slots, batchSize) {
		s.vectors.prefetch(batch)
		for _, slot := range batch {
			score := query.cosine(s.vectors.at(slot))
			if scored++; top.Offer(slot, score) && leading.Offer(slot, score) {
				lastChange = scored
			}
		}
		if !exact && scored >= max(surplus*q.Limit, patience*lastChange) {
			return top.Hits(), true
		}
	}
	return top.Hits(), exact
}
