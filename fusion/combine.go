package fusion

import (
	"cmp"
	"math"
	"slices"

	"github.com/braid/braid/api"
)

// The places of the two sides in [Result.Ranks], for the results of [Combine].
const (
	KeywordSide = iota
	VectorSide
)

var normalizers = map[api.Normalizer]Normalizer{api.MinMax: MinMax, api.Max: Max, api.Bounded: Bounded, api.Distribution: Distribution}

// Retrieved is what the two sides have returned for a query.
type Retrieved struct {
	Keyword, Vector []Candidate
	Evidence        api.Evidence
}

// Depth returns how many candidates a query takes from a side.
func Depth(q api.Query, side api.Mode) int {
	return min(q.Candidates.Or(side, api.DefaultCandidates), cmp.Or(q.Fusion.Window, math.MaxInt))
}

// Combine fuses the sides as a query's settings say. In keyword or vector mode
// the side's own scores stand, and there is no weighing.
func Combine(q api.Query, r Retrieved) (results []Result, weighing *api.Weighing) {
	keyword, vector := newList(q, api.Keyword, r.Keyword), newList(q, api.Vector, r.Vector)
	lists := func() []List { return []List{keyword.above(q, api.Keyword), vector.above(q, api.Vector)} }
	method, reason := q.Fusion.Chosen(), ""
	switch {
	case q.Mode == api.Keyword:
		keyword.Weight, vector = 1, List{}
		results = Weighted(Raw, lists()...)
	case q.Mode == api.Vector:
		keyword, vector.Weight = List{}, 1
		results = Weighted(Raw, lists()...)
	case method == api.RRF:
		results = RRF(q.Fusion.RankConstant(), lists()...)
	case method == api.Weighted:
		results = Weighted(normalizers[cmp.Or(q.Fusion.Normalizer, api.MinMax)], lists()...)
	default:
		if len(keyword.Candidates) == Depth(q, api.Keyword) { // a shorter list has left out only scores of zero
			keyword.Floor = keyword.lowest()
		}
		if len(vector.Candidates) > 0 {
			vector.Floor = vector.lowest()
		}
		var share float64
		share, reason = weigh(keyword, vector, r.Evidence)
		k, v := keyword.Weight*(1-share), vector.Weight*share
		keyword.Weight, vector.Weight = k/(k+v), v/(k+v)
		results = Weighted(aboveFloor, lists()...)
	}
	if q.Mode != api.Keyword && q.Mode != api.Vector {
		weighing = &api.Weighing{Method: method, Weights: api.Weights{Keyword: keyword.Weight, Vector: vector.Weight}, Reason: reason}
	}
	return results[:min(len(results), cmp.Or(q.Fusion.Window, len(results)))], weighing
}

func newList(q api.Query, side api.Mode, candidates []Candidate) List {
	return List{
		Candidates: candidates[:min(len(candidates), Depth(q, side))],
		Weight:     q.Fusion.Weights.Or(side, 1), Floor: q.Fusion.Floors.Or(side, 0),
	}
}

// above drops the candidates below the query's threshold for a side.
func (l List) above(q api.Query, side api.Mode) List {
	threshold := q.Thresholds.Or(side, math.Inf(-1))
	if at := slices.IndexFunc(l.Candidates, func(c Candidate) bool { return c.Score < threshold }); at >= 0 {
		l.Candidates = l.Candidates[:at]
	}
	return l
}
