// Package rerankertest has a reranker for tests that need to set scores, count calls or inject faults.
package rerankertest

import (
	"context"

	"github.com/braid/braid/reranker"
)

// A Func is a reranker that scores each passage by itself.
type Func func(ctx context.Context, passage string) (float64, error)

// Name implements [reranker.Reranker].
func (Func) Name() string { return "fake" }

// Rerank implements [reranker.Reranker]. A passage is one token.
func (f Func) Rerank(ctx context.Context, _ string, passages []string) (reranker.Result, error) {
	result := reranker.Result{Tokens: len(passages)}
	for _, passage := range passages {
		score, err := f(ctx, passage)
		if err != nil {
			return reranker.Result{}, err
		}
		result.Scores = append(result.Scores, score)
	}
	return result, nil
}
