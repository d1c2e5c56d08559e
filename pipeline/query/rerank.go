package query

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/reranker"
	"github.com/braid/braid/tracing"
)

// rerank reorders the head of the results. If the reranker fails or is late, they stay as they are.
func (s *search) rerank(ctx context.Context) error {
	if s.Reranker == nil {
		return s.degrade("rerank", api.Errorf(api.Unavailable, "this worker has no reranker"))
	}
	began, head := time.Now(), s.folded[:min(s.RerankedDepth(), len(s.folded))]
	ctx, span := s.Tracer.Reranking(ctx, s.Reranker.Name(), s.Text, len(head))
	span.Record(tracing.RerankInput, resultRanking{s, head})
	result, err := s.askReranker(ctx, head)
	defer span.Finish(err)
	s.count(metrics.Reranked, result.Tokens)
	if s.stages.Rerank = millisecondsSince(began); err != nil {
		return s.degrade("rerank", err)
	}
	fusion.Rescore(s.results, result.Scores)
	s.reranked = slices.Clone(s.results[:len(head)])
	span.Record(tracing.RerankOutput, resultRanking{s, s.reranked})
	return nil
}

func (s *search) askReranker(ctx context.Context, head []fusion.Result) (reranker.Result, error) {
	passages := make([]string, len(head))
	for i, r := range head {
		text, err := s.view.IndexedText(s.slot(r))
		if err != nil {
			return reranker.Result{}, err
		}
		if passages[i] = strings.TrimSpace(text.Context + "\n" + text.Body); passages[i] == "" {
			passages[i] = "(empty)" // a producer's own chunk may be blank, and some services refuse a whole request for one
		}
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, s.RerankTimeout())
	defer cancel()
	result, err := guard(s.Config.Log, func() (reranker.Result, error) { return s.Reranker.Rerank(ctx, s.Text, passages) })
	if err == nil {
		err = result.Validate(len(passages))
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return result, api.Errorf(api.Timeout, "the reranker did not finish %d passages in %s", len(head), time.Since(began).Round(time.Millisecond))
	case err != nil:
		return result, api.Errorf(api.Unavailable, "the reranker failed: %v", err)
	}
	return result, nil
}
