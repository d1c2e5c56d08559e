package query

import (
	"context"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/tracing"
)

// A change replaces fields of a query. Nil removes one.
type change map[string]any

// findRemedy runs the query under one change after another, the mildest first,
// and returns the first that brings the document into the page.
func (in *inquiry) findRemedy(ctx context.Context) *api.Remedy {
	quiet := *in.Config
	quiet.Tracer = tracing.New(nil, false) // or the trace would hold a dozen rankings that nobody asked for
	for _, c := range in.changes() {
		q, set, err := c.apply(in.Query)
		if err != nil {
			continue
		}
		trial := inquiry{search: &search{Config: &quiet, Query: q, view: in.view}, WhyReply: api.WhyReply{ID: in.ID}}
		if trial.run(ctx) != nil || len(trial.degraded) > len(in.degraded) {
			continue
		}
		if rank := trial.rankIn(trial.results); trial.inPage(rank) {
			return &api.Remedy{Set: set, Rank: rank}
		}
	}
	return nil
}

func (in *inquiry) changes() (changes []change) {
	offer := func(applies bool, c change) {
		if applies {
			changes = append(changes, c)
		}
	}
	if in.Verdict == api.FilteredOut {
		offer(in.among != nil, change{"phrases": false})
		offer(!in.protected, change{"filter": nil})
		return changes
	}
	unwindowed, unrouted := withMethod(in.Query.Fusion), withMethod(in.Query.Fusion)
	unwindowed.Window, unrouted.Route = 0, false
	offer(in.Verdict == api.Merged, change{"dedup": false})
	offer(in.Offset > 0, change{"offset": 0})
	offer(in.MinScore != nil, change{"min_score": nil})
	offer(in.Thresholds != api.Sides[float64]{}, change{"thresholds": nil})
	offer(in.Query.Fusion.Window > 0, change{"fusion": unwindowed})
	offer(in.MMR != nil, change{"mmr": nil})
	offer(in.routed, change{"fusion": unrouted})
	offer(in.reranked != nil, change{"rerank": false})
	offer(in.weighing == nil, change{"mode": api.Hybrid})
	offer(in.PerDocument != 1, change{"per_document": 1})

	better, rank := in.betterSide()
	for _, times := range []float64{2, 4, 16} {
		offer(in.weighing != nil && rank > 0, change{"fusion": favouring(in.Query.Fusion, better, times)})
	}
	offer(in.weighing != nil && rank > 0, change{"mode": better})
	offer(in.Rank > in.Offset, change{"limit": in.Rank - in.Offset})
	if depth := fusion.Depth(in.Query, better); rank > depth && rank <= 2*api.DefaultCandidates { // nobody reads further
		offer(true, change{"mode": better, "candidates": change{string(better): rank}, "limit": rank})
	}
	return changes
}

// betterSide returns the side on which the document stands higher, and its rank there, which is zero if it has none.
func (in *inquiry) betterSide() (api.Mode, int) {
	switch k, v := in.Keyword, in.Vector; {
	case k != nil && (v == nil || k.Rank <= v.Rank):
		return api.Keyword, k.Rank
	case v != nil:
		return api.Vector, v.Rank
	}
	return api.Keyword, 0
}

// withMethod names the method, so that a query with this fusion takes none of it from the collection's defaults.
func withMethod(f api.Fusion) api.Fusion {
	f.Method = f.Chosen()
	return f
}

func favouring(f api.Fusion, side api.Mode, times float64) api.Fusion {
	weight := times * max(f.Weights.Or(api.Keyword, 1), f.Weights.Or(api.Vector, 1))
	if side == api.Keyword {
		f.Weights.Keyword = &weight
	} else {
		f.Weights.Vector = &weight
	}
	return withMethod(f)
}

// apply changes a query through its JSON, so that what is run is what the caller is told to send.
func (c change) apply(q api.Query) (changed api.Query, set map[string]jsontext.Value, err error) {
	var fields map[string]jsontext.Value
	if err := recode(q, &fields); err != nil {
		return changed, nil, err
	}
	if err := recode(c, &set); err != nil {
		return changed, nil, err
	}
	maps.Copy(fields, set)
	maps.DeleteFunc(fields, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	if err := recode(fields, &changed); err != nil {
		return changed, nil, err
	}
	return changed, set, changed.Validate()
}

func recode(from, to any) error {
	data, err := json.Marshal(from, json.Deterministic(true))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}
