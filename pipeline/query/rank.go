package query

import (
	"context"
	"slices"
	"time"

	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
)

// rank turns the sides' hits into the results of all pages. No step knows which page is wanted.
func (s *search) rank(ctx context.Context) error {
	began := time.Now()
	s.fuse(ctx)
	var texts fusion.Texts
	if s.Deduplicates() {
		texts = resultTexts{s}
	}
	s.folded = fusion.Collapse(s.fused, texts, s.PerDocument)
	s.stages.Keyword, s.stages.Embedding, s.stages.Vector = s.keyword.tookMS, s.vector.embeddingMS, s.vector.tookMS
	s.stages.Fusion = millisecondsSince(began)

	if s.results = s.folded; s.Reranks() || s.MinScore != nil || s.MMR != nil || s.Neighbors > 0 {
		s.results = slices.Clone(s.folded) // each of those works in place
	}
	if s.Reranks() && len(s.results) > 0 {
		if err := s.rerank(ctx); err != nil {
			return err
		}
	}
	// A threshold for the reranker's scores says nothing about fused ones.
	if s.MinScore != nil && (!s.Reranks() || s.reranked != nil) {
		if s.reranked != nil { // the rest have no score that could pass
			s.results = s.results[:len(s.reranked)]
		}
		s.results = slices.DeleteFunc(s.results, func(r fusion.Result) bool { return r.Score < *s.MinScore })
	}
	if s.MMR != nil {
		fusion.Diversify(s.results, *s.MMR, func(a, b fusion.Result) float64 { return s.view.Vector().Cosine(s.slot(a), s.slot(b)) })
	}
	s.results = fusion.Widen(s.results, s.Neighbors, func(r fusion.Result) int { return s.document(r).Chunks })
	return nil
}

func (s *search) fuse(ctx context.Context) {
	_, span := s.Tracer.Ranking(ctx, "fusion")
	defer span.Finish(nil)
	settings := s.Query
	if s.routed {
		settings.Fusion.Weights.Vector = new(0.0)
	}
	if s.fused, s.weighing = fusion.Combine(settings, s.retrieved()); s.routed {
		s.weighing.Reason = "routed: the keyword side found this short query's identifier, so the vector side did not run"
	}
	s.describeFusion(span)
}

func (s *search) retrieved() fusion.Retrieved {
	evidence := s.keyword.evidence
	evidence.Coverage = s.vector.evidence.Coverage
	return fusion.Retrieved{Keyword: s.keyword.candidates, Vector: s.vector.candidates, Evidence: evidence}
}

// slot finds a result's chunk again, through a side that returned it.
func (s *search) slot(r fusion.Result) retriever.Slot {
	if rank := r.Ranks[fusion.KeywordSide]; rank > 0 {
		return s.keyword.hits[rank-1].Slot
	}
	return s.vector.hits[r.Ranks[fusion.VectorSide]-1].Slot
}

func (s *search) document(r fusion.Result) *retriever.Document {
	return s.view.Corpus.Chunk(s.slot(r)).Document
}

// resultTexts implements [fusion.Texts].
type resultTexts struct{ *search }

func (t resultTexts) Fingerprint(r fusion.Result) fusion.Fingerprint {
	return t.view.Fingerprint(t.slot(r))
}

func (t resultTexts) Text(r fusion.Result) string { return t.view.text(t.slot(r)) }
