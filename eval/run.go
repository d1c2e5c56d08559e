package eval

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
)

// A Searcher answers queries, as braid's client does.
type Searcher interface {
	Query(ctx context.Context, q api.Query) (api.Reply, error)
}

// Run sends each query in one mode, and returns the mean scores of the first k documents.
func Run(ctx context.Context, s Searcher, queries []Query, mode api.Mode, k int) (Scores, error) {
	scores := make([]Scores, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, q := range queries {
		group.Go(func() error {
			ranking, err := rankDocuments(ctx, s, q.Text, mode, k)
			if err != nil {
				return fmt.Errorf("query %s: %w", api.Quote(q.ID), err)
			}
			scores[i] = Score(ranking, q.Judged, k)
			return nil
		})
	}
	err := group.Wait()
	return Mean(scores), err
}

// rankDocuments ranks each document by its best chunk. A hit's duplicates follow it.
func rankDocuments(ctx context.Context, s Searcher, text string, mode api.Mode, k int) ([]string, error) {
	const chunksPerDocument, pageSize = 10, 50
	depth := min(max(api.DefaultCandidates, chunksPerDocument*k), api.MaxCandidates)
	q := api.Query{
		Text: text, Mode: mode, PerDocument: 1, Limit: new(min(k, pageSize)),
		Candidates:    api.Sides[int]{Keyword: &depth, Vector: &depth},
		AllowDegraded: new(false), // a side that is down must not pass for a bad ranking
		Wait:          api.Wait{TimeoutMS: 60_000},
	}
	var ranking []string
	add := func(source api.Source) {
		if !slices.Contains(ranking, source.ID) {
			ranking = append(ranking, source.ID)
		}
	}
	for {
		reply, err := s.Query(ctx, q)
		for _, hit := range reply.Hits {
			add(hit.Source)
			for _, duplicate := range hit.Duplicates {
				add(duplicate)
			}
		}
		if q.Offset += q.PageSize(); err != nil || len(ranking) >= k || q.Offset >= reply.Total {
			return ranking, err
		}
	}
}
