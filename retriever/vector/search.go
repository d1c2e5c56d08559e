package vector

import (
	"context"
	"fmt"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/retriever"
)

// A Snapshot searches the index as it was at one moment.
type Snapshot struct {
	vectors table
	codes   codes
}

var _ retriever.Retriever = (*Snapshot)(nil)

// Retrieve implements [retriever.Retriever]. The score is the cosine.
func (s *Snapshot) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	if len(q.Vector) != s.vectors.dimensions {
		return nil, fmt.Errorf("the query has %d dimensions, and the index %d", len(q.Vector), s.vectors.dimensions)
	}
	top := retriever.NewTop(q)
	for slot := range q.Corpus.Select(q.Filter).EachSet() {
		top.Offer(retriever.Slot(slot), float64(f32.DotProduct(q.Vector, s.vectors.at(retriever.Slot(slot)))))
	}
	return top.Hits(), ctx.Err()
}
