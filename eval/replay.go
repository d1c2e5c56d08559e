package eval

import (
	"context"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
)

// A recording is one query's retrievals, from which its ranking under any fusion can be worked out.
type recording struct {
	fusion.Retrieved
	rerankScores map[fusion.Key]float64
}

// record retrieves each query once, deeply, and if asked reranks it once under the current defaults.
func record(ctx context.Context, s Searcher, queries []Query, filter api.Filter, current api.Defaults, rerank bool) ([]recording, error) {
	depth := max(tunedCandidates, current.Candidates.Or(api.Keyword, 0), current.Candidates.Or(api.Vector, 0))
	retrieved, err := explainAll(ctx, s, queries, api.Query{
		Filter: filter, Candidates: api.Sides[int]{Keyword: &depth, Vector: &depth}, Fusion: api.Fusion{Method: api.Auto}, Rerank: new(false),
	})
	reranked := make([]api.Explanation, len(queries))
	if rerank && err == nil {
		reranked, err = explainAll(ctx, s, queries, api.Query{
			Filter: filter, Dedup: new(false), Rerank: new(true), RerankDepth: max(tunedRerankDepth, current.RerankDepth),
		})
	}
	if err != nil {
		return nil, err
	}
	recordings := make([]recording, len(queries))
	for i, e := range retrieved {
		recordings[i] = recording{fusion.Retrieved{Keyword: candidates(e.Keyword), Vector: candidates(e.Vector), Evidence: e.Evidence}, map[fusion.Key]float64{}}
		for _, c := range candidates(reranked[i].Reranked) {
			recordings[i].rerankScores[c.Key] = c.Score
		}
	}
	return recordings, nil
}

func candidates(listed []api.Candidate) []fusion.Candidate {
	all := make([]fusion.Candidate, len(listed))
	for i, c := range listed {
		all[i] = fusion.Candidate{Key: fusion.Key{Document: c.ID, Chunk: c.Chunk}, Score: c.Score}
	}
	return all
}

// replay returns the first k documents under some settings, by the code that a worker ranks with. Duplicates stay apart.
func (r recording) replay(settings api.Defaults, k int) []string {
	q := api.Query{Text: "any"}.With(settings)
	results, _ := fusion.Combine(q, r.Retrieved)
	if results = fusion.Collapse(results, nil, 1); q.Reranks() {
		var scores []float64
		for _, result := range results[:min(q.RerankedDepth(), len(results))] {
			score, known := r.rerankScores[result.Key]
			if !known {
				break
			}
			scores = append(scores, score)
		}
		fusion.Rescore(results, scores)
	}
	ranking := make([]string, min(k, len(results)))
	for i := range ranking {
		ranking[i] = results[i].Document
	}
	return ranking
}
