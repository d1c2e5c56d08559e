package eval

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/stats"
)

// A Searcher is a collection, as braid's client reaches it.
type Searcher interface {
	Query(ctx context.Context, q api.Query) (api.Reply, error)
	Why(ctx context.Context, r api.WhyRequest) (api.WhyReply, error)
}

// A Run is the documents that each query returned, best first, and how long its first page took.
type Run struct {
	Rankings [][]string
	Times    []time.Duration
}

// Search sends the queries one at a time, under some settings, and gathers the first k documents of each.
func Search(ctx context.Context, s Searcher, queries []Query, settings api.Query, k int) (Run, error) {
	run := Run{make([][]string, len(queries)), make([]time.Duration, len(queries))}
	for i, q := range queries {
		var err error
		if run.Rankings[i], run.Times[i], err = rankDocuments(ctx, s, q.asked(settings), k); err != nil {
			return run, fmt.Errorf("query %s: %w", api.Quote(q.ID), err)
		}
	}
	return run, nil
}

// Mean returns the mean scores of a run's first k documents.
func (r Run) Mean(queries []Query, k int) Scores {
	scores := make([]Scores, len(queries))
	for i, q := range queries {
		scores[i] = Score(r.Rankings[i], q.Judged, k)
	}
	return Mean(scores)
}

// Compare returns a metric's mean under two settings, and how the second differs from the first.
func Compare(ctx context.Context, s Searcher, queries []Query, metric Metric, first, second api.Query) (a, b float64, gain stats.Difference, err error) {
	var values [2][]float64
	for i, settings := range []api.Query{first, second} {
		run, err := Search(ctx, s, queries, settings, metric.K)
		if err != nil {
			return 0, 0, gain, err
		}
		values[i] = metric.each(run.Rankings, queries)
	}
	return stats.Mean(values[0]).Mean, stats.Mean(values[1]).Mean, stats.Paired(values[1], values[0]), nil
}

// rankDocuments ranks each document by its best chunk. A hit's duplicates follow it.
func rankDocuments(ctx context.Context, s Searcher, q api.Query, k int) (ranking []string, took time.Duration, err error) {
	const pageSize = 100
	add := func(source api.Source) {
		if len(ranking) < k && !slices.Contains(ranking, source.ID) {
			ranking = append(ranking, source.ID)
		}
	}
	began := time.Now()
	for q.Limit = new(min(k, pageSize)); ; {
		reply, err := s.Query(ctx, q)
		if q.Offset == 0 {
			took = time.Since(began)
		}
		for _, hit := range reply.Hits {
			add(hit.Source)
			for _, duplicate := range hit.Duplicates {
				add(duplicate)
			}
		}
		if q.Offset += q.PageSize(); err != nil || len(ranking) == k || q.Offset >= reply.Total {
			return ranking, took, err
		}
	}
}

// explainAll returns each query's candidates.
func explainAll(ctx context.Context, s Searcher, queries []Query, settings api.Query) ([]api.Explanation, error) {
	settings.Explain, settings.Limit = true, new(1)
	all := make([]api.Explanation, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count)
	for i, q := range queries {
		group.Go(func() error {
			reply, err := s.Query(ctx, q.asked(settings))
			if err != nil {
				return fmt.Errorf("query %s: %w", api.Quote(q.ID), err)
			}
			if reply.Explanation != nil { // a collection that is still empty has none
				all[i] = *reply.Explanation
			}
			return nil
		})
	}
	return all, group.Wait()
}

// pick returns the values at some positions.
func pick[T any](values []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = values[at]
	}
	return picked
}
