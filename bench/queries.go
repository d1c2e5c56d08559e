package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/eval"
)

// searches returns the queries as searches like one.
func (b *bench) searches(ctx context.Context, queries []eval.Query, like search) (all []search) {
	for _, q := range queries {
		if like.Text = q.Text; like.Mode == api.Vector {
			like.Vector = must(b.model.EmbedQuery(ctx, q.Text))
		}
		all = append(all, like)
	}
	return all
}

// alternate has the systems take turns, a block of searches at a time, after a block each to warm up.
func alternate(ctx context.Context, systems []system, searches []search) map[system][]outcome {
	const block = 50
	outcomes := map[system][]outcome{}
	for _, s := range systems {
		s.search(ctx, searches[:min(block, len(searches))])
	}
	for part := range slices.Chunk(searches, block) {
		for _, s := range systems {
			pause()
			outcomes[s] = append(outcomes[s], s.search(ctx, part)...)
		}
	}
	return outcomes
}

func latency(outcomes []outcome, q float64) float64 {
	var times []time.Duration
	for _, o := range outcomes {
		times = append(times, time.Duration(o.Seconds*float64(time.Second)))
	}
	return quantile(times, q)
}

// meanNDCG judges the documents that the ten passages come from.
func meanNDCG(outcomes []outcome, queries []eval.Query) string {
	var scores []eval.Scores
	for i, o := range outcomes {
		var ranking []string
		for _, id := range o.IDs {
			if id = id[:max(strings.LastIndexByte(id, '#'), 0)]; !slices.Contains(ranking, id) {
				ranking = append(ranking, id)
			}
		}
		scores = append(scores, eval.Score(ranking, queries[i].Judged, 10))
	}
	return fmt.Sprintf("%.3f", eval.Mean(scores).NDCG)
}

// compare adds a row for each of some quantiles of a kind of search, with nDCG@10 in brackets.
func (b *bench) compare(ctx context.Context, t *table, systems []system, queries []eval.Query, name string, like search, quantiles ...float64) {
	outcomes := alternate(ctx, systems, b.searches(ctx, queries, like))
	for _, q := range quantiles {
		t.row(fmt.Sprintf("%s, p%.0f ms", name, 100*q), each(systems, func(s system) float64 { return latency(outcomes[s], q) }),
			each(systems, func(s system) string { return meanNDCG(outcomes[s], queries) })...)
	}
}

// recall compares the vector side's first ten with those of an exact search, under a filter that passes some percent.
func (b *bench) recall(ctx context.Context, c *client.Client, docs []api.Document, queries []eval.Query, percent int) float64 {
	const k, samples, rounding = 10, 200, 1e-6
	found, vectors := 0, map[string][]float32{}
	for _, doc := range docs {
		vectors[doc.ID] = doc.Vector
	}
	for _, q := range queries[:samples] {
		vector, best := must(b.model.EmbedQuery(ctx, q.Text)), slices.Repeat([]float32{-1}, k)
		for i := range docs {
			if score := f32.DotProduct(vector, docs[i].Vector); i%100 < percent && score > best[0] {
				best[0] = score
				slices.SortFunc(best, cmp.Compare)
			}
		}
		asked := api.Query{Vector: vector, Mode: api.Vector, Dedup: new(false), AllowDegraded: new(false)}
		if percent < 100 {
			asked.Filter = below(percent)
		}
		for _, hit := range must(c.Query(ctx, asked)).Hits {
			if f32.DotProduct(vector, vectors[hit.ID]) >= best[0]-rounding {
				found++
			}
		}
	}
	return float64(found) / (k * samples)
}
