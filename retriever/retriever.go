// Package retriever defines what the keyword and vector back ends have in
// common: the chunks that they rank, and the order in which they return them.
package retriever

import (
	"context"
	"sync/atomic"

	"github.com/braid/braid/api"
)

// A Retriever ranks chunks for a query.
type Retriever interface {
	// Retrieve returns the best q.Limit of the chunks in q.Corpus that pass
	// q.Filter, best first, with ties broken by document id and chunk number.
	// No match is an empty result, not an error. It is safe for concurrent use.
	Retrieve(ctx context.Context, q Query) ([]Hit, error)
}

// A Query is a search of one state of a collection.
type Query struct {
	Corpus *Corpus
	Text   string
	Vector []float32 // of length 1
	Filter api.Filter
	Limit  int
	// Among, if set, holds the only chunks that the embedded indexes need consider. They pass the filter.
	Among *Selection
}

// Allowed returns the chunks that may be hits.
func (q Query) Allowed() Selection {
	if q.Among != nil {
		return *q.Among
	}
	return q.Corpus.Select(q.Filter)
}

// A Hit is a chunk and its score. A higher score is better.
type Hit struct {
	Slot  Slot
	Score float64
}

// A Slot is a small number that stands for a chunk in every index. When the
// chunk is gone and no query can see it any more, the slot is used again.
type Slot uint32

// A Document is one version of a stored document.
type Document struct {
	api.Summary
	// Version is the record's place in the log.
	Version uint64
	// Slots holds its chunks, in order. A document without chunks has one slot, which is never live.
	Slots []Slot

	removed atomic.Uint64 // the number of the first corpus that lacks it
}

// A Chunk is what a slot holds.
type Chunk struct {
	Document *Document
	Number   int
}
