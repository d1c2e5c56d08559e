package query

import (
	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/replica"
)

// hit reads a result's text and describes it for the reply.
func (s *search) hit(r fusion.Result) (api.Hit, error) {
	source, passage, err := s.source(r)
	if err != nil {
		return api.Hit{}, err
	}
	hit := api.Hit{Source: source, Headings: passage.Headings, TableHeader: passage.TableHeader, Text: passage.Text, Score: r.Score}
	if s.Neighbors > 0 {
		hit.Chunks = []int{r.First, r.Last}
	}
	for i, rank := range r.Ranks {
		if rank == 0 {
			continue
		}
		placement := &api.Placement{Rank: rank, Score: s.sides[i].hits[rank-1].Score}
		if s.sides[i].name == api.Keyword {
			hit.Keyword = placement
		} else {
			hit.Vector = placement
		}
	}
	for _, duplicate := range r.Duplicates {
		if source, _, err = s.source(duplicate); err != nil {
			return api.Hit{}, err
		}
		hit.Duplicates = append(hit.Duplicates, source)
	}
	return hit, nil
}

func (s *search) source(r fusion.Result) (api.Source, replica.Passage, error) {
	doc := s.document(r)
	passage, err := s.view.Join(doc.Slots[r.First : r.Last+1])
	return api.Source{ID: doc.ID, Chunk: r.Chunk, Title: doc.Title, Start: passage.Start, End: passage.End, Metadata: doc.Metadata}, passage, err
}
