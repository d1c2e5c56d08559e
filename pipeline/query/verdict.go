package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
)

// judge runs the search, and rules on a document that queries can see.
func (in *inquiry) judge(ctx context.Context, passesFilter bool) (err error) {
	if err := in.run(ctx); err != nil {
		return err
	}
	in.Fusion, in.Degraded, in.Rank = in.weighing, in.degraded, in.rankIn(in.results)
	in.Fused, in.Reranked = in.standingIn(in.fused), in.standingIn(in.reranked)
	if in.MissingTerms, err = in.view.Keyword().Lacking(ctx, in.Text, in.doc); err != nil {
		return err
	}
	if in.Mode != api.Vector {
		in.Keyword, err = in.locate(ctx, in.view.Keyword(), in.request(api.Keyword))
	}
	if q := in.request(api.Vector); in.vector.embedding != nil && err == nil {
		q.Vector = in.vector.embedding
		in.Vector, err = in.locate(ctx, in.view.Vector(), q)
	}
	if err != nil {
		return err
	}
	if in.decide(passesFilter); in.Verdict != api.Found {
		in.Remedy = in.findRemedy(ctx)
	}
	return nil
}

// decide names the step that lost the document.
func (in *inquiry) decide(passesFilter bool) {
	folded, last := in.rankIn(in.folded), in.Offset+in.PageSize()
	host := slices.IndexFunc(in.folded, func(r fusion.Result) bool { return in.rankIn(r.Duplicates) > 0 })
	candidate := in.isCandidate(in.keyword) || in.isCandidate(in.vector)
	switch {
	case in.inPage(in.Rank):
		in.rule(api.Found, "it is hit %d", in.Rank)
	case !passesFilter:
		in.rule(api.FilteredOut, "its metadata does not pass the filter")
	case in.doc.Chunks == 0:
		in.rule(api.Missed, "it has no text to search")
	case in.among != nil && !slices.ContainsFunc(in.doc.Slots, func(slot retriever.Slot) bool { return in.among.Test(uint(slot)) }):
		in.rule(api.FilteredOut, "none of its chunks holds every quoted phrase")
	case !candidate:
		in.rule(api.Missed, "it is not among the candidates: %s", in.standings())
	case in.Fused == nil:
		in.decideUnfused()
	case host >= 0 && (folded == 0 || host+1 < folded):
		in.DuplicateOf = in.folded[host].Document
		in.rule(api.Merged, "its passage repeats one of %s, which ranks higher and names it among its duplicates", api.Quote(in.DuplicateOf))
	case in.Rank == 0 && in.reranked != nil && in.Reranked == nil:
		in.rule(api.Cut, "it is number %d after fusion, past the rerank depth of %d, so it has no score to pass min_score", folded, len(in.reranked))
	case in.Rank == 0:
		in.rule(api.Cut, "its score of %.4f is below min_score", cmp.Or(in.Reranked, in.Fused).Score)
	case in.Rank <= in.Offset:
		in.rule(api.Cut, "it is hit %d, before the offset of %d", in.Rank, in.Offset)
	case folded <= last && in.Reranked != nil && in.Reranked.Rank > last:
		in.rule(api.Demoted, "the reranker moved it from %d to %d", folded, in.Reranked.Rank)
	case in.MMR != nil && (in.Reranked == nil && folded <= last || in.Reranked != nil && in.Reranked.Rank <= last):
		in.rule(api.Demoted, "MMR moved it to %d, because it resembles earlier hits", in.Rank)
	case in.weighing != nil && folded > last && min(in.rankAlone(in.keyword), in.rankAlone(in.vector)) <= last:
		in.rule(api.RankedDown, "fusion put it at %d: %s", folded, in.standings())
	default:
		in.rule(api.Cut, "it is hit %d, past the limit of %d: %s", in.Rank, in.PageSize(), in.standings())
	}
}

// decideUnfused rules on a candidate that the fused list lacks.
func (in *inquiry) decideUnfused() {
	open := in.Query
	open.Thresholds = api.Sides[float64]{}
	switch {
	case in.fusesUnder(open):
		in.rule(api.Cut, "its score is below the threshold of each side that returned it: %s", in.standings())
	case in.weighing != nil && (in.weighing.Weights.Keyword == 0 && !in.isCandidate(in.vector) || in.weighing.Weights.Vector == 0 && !in.isCandidate(in.keyword)):
		in.rule(api.RankedDown, "the one side that returned it has a weight of zero: %s", in.standings())
	default:
		in.rule(api.Cut, "it lies outside the fusion window of %d: %s", in.Query.Fusion.Window, in.standings())
	}
}

func (in *inquiry) fusesUnder(q api.Query) bool {
	fused, _ := fusion.Combine(q, in.retrieved())
	return in.rankIn(fused) > 0
}

// standings describes the document's true place on the sides that ran.
func (in *inquiry) standings() string {
	var parts []string
	describe := func(name api.Mode, one side, at *api.Standing) {
		switch {
		case one.err != nil:
			parts = append(parts, one.err.Error())
		case at == nil:
			parts = append(parts, "it has none of the query's words")
		case !in.isCandidate(one):
			parts = append(parts, fmt.Sprintf("the %s side ranks it %d, and returns %d", name, at.Rank, len(one.hits)))
		default:
			parts = append(parts, fmt.Sprintf("the %s side ranks it %d", name, at.Rank))
		}
	}
	if in.Mode != api.Vector {
		describe(api.Keyword, in.keyword, in.Keyword)
	}
	if in.Mode != api.Keyword && !in.routed {
		describe(api.Vector, in.vector, in.Vector)
	}
	return strings.Join(parts, "; ")
}

func (in *inquiry) inPage(rank int) bool { return rank > in.Offset && rank <= in.Offset+in.PageSize() }

func (in *inquiry) isCandidate(one side) bool {
	return slices.ContainsFunc(one.candidates, func(c fusion.Candidate) bool { return c.Document == in.ID })
}

// rankAlone returns the rank that the document would have if one side were all there is.
func (in *inquiry) rankAlone(one side) int {
	alone := fusion.Collapse(fusion.Weighted(fusion.Raw, fusion.List{Candidates: one.candidates, Weight: 1}), nil, in.PerDocument)
	return cmp.Or(in.rankIn(alone), 2*api.MaxCandidates+in.Offset+in.PageSize())
}

// rankIn returns the rank of the document's first result on the page or later, else of one before it, else zero.
func (in *inquiry) rankIn(results []fusion.Result) (rank int) {
	for i, r := range results {
		if r.Document == in.ID {
			if i >= in.Offset && (rank == 0 || in.inPage(i+1)) {
				return i + 1
			}
			rank = cmp.Or(rank, i+1)
		}
	}
	return rank
}

func (in *inquiry) standingIn(results []fusion.Result) *api.Standing {
	rank := in.rankIn(results)
	if rank == 0 {
		return nil
	}
	return &api.Standing{Placement: api.Placement{Rank: rank, Score: results[rank-1].Score}, Chunk: results[rank-1].Chunk}
}

func (in *inquiry) locate(ctx context.Context, index retriever.Locator, q retriever.Query) (*api.Standing, error) {
	place, err := index.Locate(ctx, q, in.doc)
	if place.Rank == 0 {
		return nil, err
	}
	return &api.Standing{Placement: api.Placement{Rank: place.Rank, Score: place.Score}, Chunk: q.Corpus.Chunk(place.Slot).Number}, err
}
