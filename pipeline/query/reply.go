package query

import (
	"slices"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/replica"
)

// reply cuts the page out of the results, and reads its text.
func (s *search) reply() (reply api.Reply, err error) {
	began, page := time.Now(), s.page(s.results)
	reply = api.Reply{Hits: make([]api.Hit, len(page)), Total: len(s.results), Fusion: s.weighing, Degraded: s.degraded}
	for i, result := range page {
		if reply.Hits[i], err = s.hit(result); err != nil {
			return reply, err
		}
	}
	if s.stages.Read = millisecondsSince(began); len(page) == 0 {
		reply.Empty = s.emptiness()
	}
	if s.Explain {
		reply.Explanation, err = s.explanation()
	}
	return reply, err
}

func (s *search) page(results []fusion.Result) []fusion.Result {
	return results[min(s.Offset, len(results)):min(s.Offset+s.PageSize(), len(results))]
}

func (s *search) emptiness() api.Emptiness {
	thresholded := s.Thresholds.Keyword != nil && len(s.keyword.hits) > 0 || s.Thresholds.Vector != nil && len(s.vector.hits) > 0
	switch {
	case len(s.results) > 0:
		return api.WindowExhausted
	case len(s.fused) > 0 || thresholded:
		return api.BelowThreshold
	}
	return api.NoMatch
}

// hit reads a result's text and describes it for the reply.
func (s *search) hit(r fusion.Result) (api.Hit, error) {
	source, passage, err := s.source(r)
	if err != nil {
		return api.Hit{}, err
	}
	hit := api.Hit{
		Source: source, Headings: passage.Headings, TableHeader: passage.TableHeader, Text: passage.Text, Score: r.Score,
		Keyword: s.keyword.placement(r.Ranks[fusion.KeywordSide]), Vector: s.vector.placement(r.Ranks[fusion.VectorSide]),
	}
	if s.Neighbors > 0 {
		hit.Chunks = []int{r.First, r.Last}
	}
	if s.reranked != nil {
		hit.Fused, hit.Reranked = placementIn(s.folded, r.Key), placementIn(s.reranked, r.Key)
	}
	for _, duplicate := range r.Duplicates {
		if source, _, err = s.source(duplicate); err != nil {
			return api.Hit{}, err
		}
		hit.Duplicates = append(hit.Duplicates, source)
	}
	return hit, nil
}

func (one side) placement(rank int) *api.Placement {
	if rank == 0 {
		return nil
	}
	return &api.Placement{Rank: rank, Score: one.hits[rank-1].Score}
}

func placementIn(results []fusion.Result, key fusion.Key) *api.Placement {
	at := slices.IndexFunc(results, func(r fusion.Result) bool { return r.Key == key })
	if at < 0 {
		return nil
	}
	return &api.Placement{Rank: at + 1, Score: results[at].Score}
}

func (s *search) source(r fusion.Result) (api.Source, replica.Passage, error) {
	doc := s.document(r)
	passage, err := s.view.Join(doc.Slots[r.First : r.Last+1])
	return api.Source{
		ID: doc.ID, Chunk: r.Chunk, Title: doc.Title, Start: passage.Start, End: passage.End,
		Page: passage.Page, LastPage: passage.LastPage, Metadata: doc.Metadata,
	}, passage, err
}
