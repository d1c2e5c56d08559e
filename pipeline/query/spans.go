package query

import (
	"cmp"

	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

// A ranking is one of a search's lists, as a span or an explanation reads it.
type ranking interface {
	tracing.Ranking
	slotAt(i int) retriever.Slot
}

type sideRanking struct {
	view view
	side side
}

func (r sideRanking) Len() int                    { return len(r.side.hits) }
func (r sideRanking) Text(i int) string           { return r.view.text(r.slotAt(i)) }
func (r sideRanking) slotAt(i int) retriever.Slot { return r.side.hits[i].Slot }

func (r sideRanking) At(i int) tracing.Candidate {
	c := r.side.candidates[i]
	return tracing.Candidate{ID: c.Document, Chunk: c.Chunk, Score: c.Score}
}

type resultRanking struct {
	search  *search
	results []fusion.Result
}

func (r resultRanking) Len() int                    { return len(r.results) }
func (r resultRanking) Text(i int) string           { return r.search.view.text(r.slotAt(i)) }
func (r resultRanking) slotAt(i int) retriever.Slot { return r.search.slot(r.results[i]) }

func (r resultRanking) At(i int) tracing.Candidate {
	c := r.results[i]
	return tracing.Candidate{ID: c.Document, Chunk: c.Chunk, Score: c.Score, KeywordRank: c.Ranks[fusion.KeywordSide], VectorRank: c.Ranks[fusion.VectorSide]}
}

// text returns a chunk's text where one can do without. Reading it for a hit reports any error.
func (v view) text(slot retriever.Slot) string {
	passage, _ := v.Passage(slot)
	return passage.Text
}

func (s *search) describeFusion(span tracing.Span) {
	if !span.IsRecording() {
		return
	}
	span.Query(s.Text, s.Filter)
	span.Record(tracing.Retrieved, resultRanking{s, s.fused})
	span.SetAttributes(attribute.Int("braid.candidates.keyword", len(s.keyword.hits)), attribute.Int("braid.candidates.vector", len(s.vector.hits)))
	w := s.weighing
	if w == nil {
		span.SetAttributes(attribute.String("braid.fusion.method", "none"))
		return
	}
	detail := attribute.String("braid.fusion.reason", w.Reason)
	switch {
	case s.routed:
	case w.Method == api.RRF:
		detail = attribute.Float64("braid.fusion.k", s.Fusion.RankConstant())
	case w.Method == api.Weighted:
		detail = attribute.String("braid.fusion.normalizer", string(cmp.Or(s.Fusion.Normalizer, api.MinMax)))
	}
	span.SetAttributes(attribute.String("braid.fusion.method", string(w.Method)), detail,
		attribute.Float64("braid.fusion.weights.keyword", w.Weights.Keyword), attribute.Float64("braid.fusion.weights.vector", w.Weights.Vector))
}

func describeReply(span tracing.Span, reply api.Reply) {
	if !span.IsRecording() {
		return
	}
	failed := make([]string, len(reply.Degraded))
	for i, d := range reply.Degraded {
		failed[i] = d.Source
	}
	span.SetAttributes(
		attribute.Int("braid.hits", len(reply.Hits)),
		attribute.String("braid.empty", string(reply.Empty)),
		attribute.StringSlice("braid.degraded", failed),
	)
	if e := reply.Experiment; e != nil {
		span.SetAttributes(attribute.String("braid.experiment.id", e.ID), attribute.String("braid.experiment.arm", e.Arm))
	}
}
