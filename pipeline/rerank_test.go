package pipeline_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/reranker/rerankertest"
)

const rerank = `"rerank": true`

// reranksBy scores a passage by its last word, and counts its calls. Like some services, it refuses a blank.
func reranksBy(scores map[string]float64, calls *atomic.Int64) tweak {
	return func(c *pipeline.Config) {
		c.Reranker = rerankertest.Func(func(_ context.Context, passage string) (float64, error) {
			calls.Add(1)
			words := strings.Fields(passage)
			if len(words) == 0 {
				return 0, errors.New("a blank passage")
			}
			return scores[words[len(words)-1]], nil
		})
	}
}

func TestTheThresholdAppliesToRerankedScores(t *testing.T) {
	var calls atomic.Int64
	r := newRig(t, reranksBy(map[string]float64{"alpha": 2, "beta": -3}, &calls))
	r.fake.Place("tax", 1)
	r.fake.Place("tax alpha", 0.3, 0.95)
	r.fake.Place("tax beta", 0.8, 0.6)
	r.put(doc("a", "tax alpha"), doc("b", "tax beta"))
	require.Equal(t, "b a", r.found("tax"))
	require.Zero(t, calls.Load())

	hits := r.search("tax", rerank).Hits
	require.Equal(t, []any{"a", 2.0, 2, &api.Placement{Rank: 1, Score: 2}}, []any{hits[0].ID, hits[0].Score, hits[0].Fused.Rank, hits[0].Reranked})
	require.Equal(t, "a", r.found("tax", rerank, `"min_score": 0`))
	require.Equal(t, api.BelowThreshold, r.search("tax", rerank, `"min_score": 5`).Empty)

	shallow := r.search("tax", rerank, `"rerank_depth": 1`)
	require.Equal(t, "b a", ids(shallow))
	require.Nil(t, shallow.Hits[1].Reranked)
	require.Equal(t, "b", r.found("tax", rerank, `"rerank_depth": 1, "min_score": -10`))
}

func TestNoHitsAndBlankTextDoNotUpsetTheReranker(t *testing.T) {
	var calls atomic.Int64
	r := newRig(t, reranksBy(map[string]float64{"one": 1, "two": 2}, &calls))
	r.put(doc("blank", " \n"), doc("1", "tax one"), doc("2", "tax two"))
	require.Empty(t, r.found("tax", rerank, `"filter": {"team": "none"}`))
	require.Zero(t, calls.Load())
	require.Equal(t, "2 1", r.found("tax", rerank))
}

func TestAFailedRerankerLeavesTheFusedOrder(t *testing.T) {
	for reason, fault := range map[string]rerankertest.Func{
		"the reranker failed: down": func(context.Context, string) (float64, error) { return 0, errors.New("down") },
		"the score NaN":             func(context.Context, string) (float64, error) { return math.NaN(), nil },
		"did not finish 3 passages": func(ctx context.Context, _ string) (float64, error) { <-ctx.Done(); return 0, ctx.Err() },
		"has no reranker":           nil,
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t, func(c *pipeline.Config) {
				if fault != nil {
					c.Reranker = fault
				}
			})
			r.put(numbered(3)...)
			// The threshold is for the reranker's scores, and says nothing about fused ones.
			reply, err := r.try("document number 1", rerank, `"rerank_timeout_ms": 50, "min_score": 3`)
			require.NoError(t, err)
			require.Equal(t, r.search("document number 1").Hits, reply.Hits)
			require.Equal(t, "rerank", reply.Degraded[0].Source)
			require.Contains(t, reply.Degraded[0].Reason, reason)
			_, err = r.try("document number 1", rerank, `"rerank_timeout_ms": 50, "allow_degraded": false`)
			require.ErrorContains(t, err, reason)
		})
	}
}

func TestMMRSpreadsTheHits(t *testing.T) {
	r := newRig(t)
	for text, vector := range map[string][]float32{"query": {1, 1}, "first": {1, 0.6}, "second": {1, 0.5}, "other": {0.3, 1}, "far": {-1}} {
		r.fake.Place(text, vector...)
	}
	r.put(doc("first", "first"), doc("second", "second"), doc("other", "other"), doc("far", "far"))
	require.Equal(t, "first second other far", r.found("query"))
	require.Equal(t, "first other", r.found("query", `"mmr": 0.5, "limit": 2`))
}
