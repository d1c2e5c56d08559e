package retriever

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Top keeps the best hits that it is offered, in the order that [Retriever] promises.
type Top struct {
	corpus *Corpus
	limit  int
	heap   []Hit // the worst is first
	floor  float64
}

// NewTop returns a Top for a query's hits.
func NewTop(q Query) *Top {
	return &Top{corpus: q.Corpus, limit: q.Limit, heap: make([]Hit, 0, q.Limit), floor: math.Inf(-1)}
}

// Offer reports whether a hit is among the best so far.
func (t *Top) Offer(slot Slot, score float64) bool {
	return score >= t.floor && t.insert(Hit{slot, score})
}

// Floor returns the score below which no hit is kept.
func (t *Top) Floor() float64 { return t.floor }

// Hits returns the hits, best first. The Top must not be used afterwards.
func (t *Top) Hits() []Hit {
	slices.SortFunc(t.heap, t.corpus.compare)
	return t.heap
}

func (t *Top) insert(hit Hit) bool {
	switch {
	case len(t.heap) < t.limit:
		if t.heap = append(t.heap, hit); len(t.heap) < t.limit {
			return true
		}
		for i := t.limit / 2; i >= 0; i-- {
			t.sink(i)
		}
	case t.limit > 0 && t.corpus.compare(hit, t.heap[0]) < 0:
		t.heap[0] = hit
		t.sink(0)
	default:
		return false
	}
	t.floor = t.heap[0].Score
	return true
}

func (t *Top) sink(i int) {
	for child := 2*i + 1; child < len(t.heap); i, child = child, 2*child+1 {
		if child+1 < len(t.heap) && t.corpus.compare(t.heap[child+1], t.heap[child]) > 0 {
			child++
		}
		if t.corpus.compare(t.heap[child], t.heap[i]) <= 0 {
			return
		}
		t.heap[i], t.heap[child] = t.heap[child], t.heap[i]
	}
}

// compare is negative if a ranks ahead of b. Slots depend on history, so they never break a tie.
func (c *Corpus) compare(a, b Hit) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	x, y := c.Chunk(a.Slot), c.Chunk(b.Slot)
	return cmp.Or(strings.Compare(x.Document.ID, y.Document.ID), cmp.Compare(x.Number, y.Number))
}
