// Package reranker defines the second look that a query may take at its best passages.
package reranker

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A Reranker reads a query together with each passage. It is safe for concurrent use.
type Reranker interface {
	// Name returns that of the model.
	Name() string
	// Rerank scores passages, none of which is blank.
	Rerank(ctx context.Context, query string, passages []string) (Result, error)
}

// A Result is a reranker's answer.
type Result struct {
	// Scores holds one for each passage, in the passages' order. A higher one is better.
	Scores []float64
	// Tokens is how many the model read, or zero if it does not say.
	Tokens int
}

// Validate refuses a result that is not one finite score for each of n passages.
func (r Result) Validate(n int) error {
	if len(r.Scores) != n {
		return fmt.Errorf("it returned %d scores for %d passages", len(r.Scores), n)
	}
	if at := slices.IndexFunc(r.Scores, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); at >= 0 {
		return fmt.Errorf("it gave passage %d the score %v", at, r.Scores[at])
	}
	return nil
}
