package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

var normalizers = map[api.Normalizer]fusion.Normalizer{
	api.MinMax:       fusion.MinMax,
	api.Max:          fusion.Max,
	api.Bounded:      fusion.Bounded,
	api.Distribution: fusion.Distribution,
}

// rank turns the sides' hits into a reply. Only the last step knows which page is wanted.
func (s *search) rank(ctx context.Context) (api.Reply, error) {
	lists, cut := s.lists()
	_, span := s.Tracer.Ranking(ctx, "fusion")
	results := s.fuse(lists)
	s.describeFusion(span, results)
	span.Finish(nil)

	var texts fusion.Texts
	if s.Deduplicates() {
		texts = resultTexts{s}
	}
	results = fusion.Collapse(results, texts, s.PerDocument)
	if s.MinScore != nil {
		before := len(results)
		results = slices.DeleteFunc(results, func(r fusion.Result) bool { return r.Score < *s.MinScore })
		cut = cut || len(results) < before
	}
	results = fusion.Widen(results, s.Neighbors, func(r fusion.Result) int { return s.document(r).Chunks })

	reply := api.Reply{Total: len(results), Degraded: s.degraded}
	page := results[min(s.Offset, len(results)):min(s.Offset+s.PageSize(), len(results))]
	for _, result := range page {
		hit, err := s.hit(result)
		if err != nil {
			return reply, err
		}
		reply.Hits = append(reply.Hits, hit)
	}
	switch {
	case len(page) > 0:
	case len(results) > 0:
		reply.Empty = api.WindowExhausted
	case cut:
		reply.Empty = api.BelowThreshold
	default:
		reply.Empty = api.NoMatch
	}
	return reply, nil
}

// lists returns the sides' rankings, and whether a threshold shortened one.
func (s *search) lists() (lists []fusion.List, cut bool) {
	for _, side := range s.sides {
		list := fusion.List{Candidates: side.candidates, Weight: s.Fusion.Weights.Or(side.name, 1), Floor: s.Fusion.Floors.Or(side.name, 0)}
		threshold := s.Thresholds.Or(side.name, math.Inf(-1))
		if at := slices.IndexFunc(list.Candidates, func(c fusion.Candidate) bool { return c.Score < threshold }); at >= 0 {
			list.Candidates, cut = list.Candidates[:at], true
		}
		lists = append(lists, list)
	}
	return lists, cut
}

func (s *search) fuse(lists []fusion.List) []fusion.Result {
	var results []fusion.Result
	switch {
	case len(lists) == 1: // nothing to fuse: the side's own scores stand
		lists[0].Weight = 1
		results = fusion.Weighted(fusion.Raw, lists...)
	case s.Fusion.Method == api.Weighted:
		results = fusion.Weighted(normalizers[cmp.Or(s.Fusion.Normalizer, api.MinMax)], lists...)
	default:
		results = fusion.RRF(s.Fusion.RankConstant(), lists...)
	}
	return results[:min(len(results), cmp.Or(s.Fusion.Window, len(results)))]
}

func (s *search) describeFusion(span tracing.Span, results []fusion.Result) {
	if !span.IsRecording() {
		return
	}
	span.Query(s.Text, s.Filter)
	switch {
	case len(s.sides) == 1:
		span.SetAttributes(attribute.String("braid.fusion.method", "none"))
	case s.Fusion.Method == api.Weighted:
		span.SetAttributes(attribute.String("braid.fusion.method", string(api.Weighted)),
			attribute.String("braid.fusion.normalizer", string(cmp.Or(s.Fusion.Normalizer, api.MinMax))))
	default:
		span.SetAttributes(attribute.String("braid.fusion.method", string(api.RRF)),
			attribute.Float64("braid.fusion.k", s.Fusion.RankConstant()))
	}
	for _, side := range s.sides {
		span.SetAttributes(
			attribute.Float64("braid.fusion.weights."+string(side.name), s.Fusion.Weights.Or(side.name, 1)),
			attribute.Int("braid.candidates."+string(side.name), len(side.hits)),
		)
	}
	span.Candidates(len(results), func(i int) tracing.Candidate {
		c := candidate(s.view.Snapshot, s.slot(results[i]), results[i].Score)
		for j, rank := range results[i].Ranks {
			if rank > 0 {
				c.Detail += fmt.Sprintf(`,"%s_rank":%d`, s.sides[j].name, rank)
			}
		}
		return c
	})
}

// slot finds a result's chunk again, through a side that returned it.
func (s *search) slot(r fusion.Result) retriever.Slot {
	i := slices.IndexFunc(r.Ranks, func(rank int) bool { return rank > 0 })
	return s.sides[i].hits[r.Ranks[i]-1].Slot
}

func (s *search) document(r fusion.Result) *retriever.Document {
	return s.view.Corpus.Chunk(s.slot(r)).Document
}

// resultTexts implements [fusion.Texts].
type resultTexts struct{ *search }

func (t resultTexts) Fingerprint(r fusion.Result) fusion.Fingerprint {
	return t.view.Fingerprint(t.slot(r))
}

func (t resultTexts) Text(r fusion.Result) string {
	passage, _ := t.view.Passage(t.slot(r)) // reading it again for the reply reports an error
	return passage.Text
}
