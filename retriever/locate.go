package retriever

import (
	"context"
	"math"
)

// A Locator finds a document in a query's whole ranking, however far down.
type Locator interface {
	// Locate returns the place of the document's best chunk. It ignores q.Limit.
	Locate(ctx context.Context, q Query, doc *Document) (Place, error)
}

// A Place is a hit with its rank, from 1. Rank is zero for a document that does not match at all.
type Place struct {
	Hit
	Rank int
}

// A Collector takes the scores of a search. [Top] and [Census] are the two.
type Collector interface {
	// Offer reports whether the hit was kept.
	Offer(slot Slot, score float64) bool
	// Floor returns the score below which no hit is kept.
	Floor() float64
}

// A Census keeps every hit.
type Census struct{ hits []Hit }

// Offer implements [Collector].
func (c *Census) Offer(slot Slot, score float64) bool {
	c.hits = append(c.hits, Hit{slot, score})
	return true
}

// Floor implements [Collector].
func (*Census) Floor() float64 { return math.Inf(-1) }

// Locate returns the place of a document's best hit.
func (c *Census) Locate(corpus *Corpus, doc *Document) (best Place) {
	for _, hit := range c.hits {
		if corpus.Chunk(hit.Slot).Document == doc && (best.Rank == 0 || corpus.compare(hit, best.Hit) < 0) {
			best = Place{hit, 1}
		}
	}
	for _, hit := range c.hits {
		if best.Rank > 0 && corpus.compare(hit, best.Hit) < 0 {
			best.Rank++
		}
	}
	return best
}
