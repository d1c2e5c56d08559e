package query

import (
	"errors"

	"github.com/braid/braid/api"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// explanation lists every ranking of the search.
func (s *search) explanation() (*api.Explanation, error) {
	matches := s.view.Keyword().Analyzer().Matcher(s.Text)
	var failure error
	list := func(r ranking) []api.Candidate {
		candidates := make([]api.Candidate, r.Len())
		for i := range candidates {
			c := r.At(i)
			if candidates[i] = (api.Candidate{ID: c.ID, Chunk: c.Chunk, Score: c.Score}); i < s.PageSize() {
				excerpt, err := s.excerpt(r.slotAt(i), matches)
				candidates[i].Excerpt, failure = excerpt, errors.Join(failure, err)
			}
		}
		return candidates
	}
	e := &api.Explanation{
		Keyword: list(sideRanking{s.view, s.keyword}), Vector: list(sideRanking{s.view, s.vector}),
		Fused: list(resultRanking{s, s.fused}), Reranked: list(resultRanking{s, s.reranked}),
		Evidence: s.retrieved().Evidence, Stages: s.stages,
	}
	return e, failure
}

func (s *search) excerpt(slot retriever.Slot, matches func(string) []analyzer.Token) (*api.Excerpt, error) {
	passage, err := s.view.Passage(slot)
	excerpt := &api.Excerpt{Title: s.view.Corpus.Chunk(slot).Document.Title, Headings: passage.Headings}
	done := 0
	for _, match := range matches(passage.Text) {
		if start := max(match.Start, done); start < match.End { // grams overlap
			excerpt.Parts, done = append(excerpt.Parts, passage.Text[done:start], passage.Text[start:match.End]), match.End
		}
	}
	excerpt.Parts = append(excerpt.Parts, passage.Text[done:])
	return excerpt, err
}
