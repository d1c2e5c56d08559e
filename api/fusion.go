package api

import "cmp"

// A Method is a way to fuse rankings.
type Method string

// The fusion methods.
const (
	Auto     Method = "auto"
	RRF      Method = "rrf"
	Weighted Method = "weighted"
)

// A Normalizer puts a side's scores on a common scale for weighted fusion.
type Normalizer string

// The normalizers.
const (
	MinMax       Normalizer = "minmax"
	Max          Normalizer = "max"
	Bounded      Normalizer = "bounded"
	Distribution Normalizer = "distribution"
)

// Fusion says how the two rankings become one.
type Fusion struct {
	Method Method `json:"method,omitempty"`
	// Weights default to 1. They multiply those that the auto method finds.
	Weights Sides[float64] `json:"weights,omitzero"`
	// K is RRF's rank constant.
	K *float64 `json:"k,omitzero"`
	// Normalizer and Floors are for the weighted method.
	Normalizer Normalizer     `json:"normalizer,omitempty"`
	Floors     Sides[float64] `json:"floors,omitzero"`
	// Window cuts each side's list, and the fused list, to this length. Zero cuts nothing.
	Window int `json:"window,omitzero"`
	// Route lets the keyword side alone answer a short query whose identifier it finds.
	Route bool `json:"route,omitzero"`
}

// Chosen returns the method. Where none is named, K implies RRF.
func (f Fusion) Chosen() Method {
	if f.Method == "" && f.K != nil {
		return RRF
	}
	return cmp.Or(f.Method, Auto)
}

// RankConstant returns K or its default.
func (f Fusion) RankConstant() float64 { return valueOr(f.K, DefaultK) }

// over fills f from a collection's default. Settings that suit one method do not carry over to another.
func (f Fusion) over(base Fusion) Fusion {
	if f.Method != "" || f.K != nil {
		return f
	}
	if f.Weights != (Sides[float64]{}) {
		base.Weights = f.Weights
	}
	base.Window, base.Route = cmp.Or(f.Window, base.Window), f.Route || base.Route
	return base
}

func (f Fusion) validate() error {
	const huge = 1e6
	switch err := oneOf("fusion.method", f.Method, Auto, RRF, Weighted); {
	case err != nil:
		return err
	case f.Weights.Or(Keyword, 1) == 0 && f.Weights.Or(Vector, 1) == 0:
		return BadRequestf(`field "fusion.weights": one weight must be above zero`)
	case f.Chosen() != RRF && f.K != nil:
		return BadRequestf(`field "fusion.k" needs "method": "rrf"`)
	case f.Method != Weighted && f.Normalizer != "":
		return BadRequestf(`field "fusion.normalizer" needs "method": "weighted"`)
	case f.Normalizer != Bounded && f.Floors != Sides[float64]{}:
		return BadRequestf(`field "fusion.floors" needs "normalizer": "bounded"`)
	}
	return cmp.Or(
		oneOf("fusion.normalizer", f.Normalizer, MinMax, Max, Bounded, Distribution),
		inRange("fusion.k", f.RankConstant(), 0, huge),
		inRange("fusion.window", f.Window, 0, 2*MaxCandidates),
		f.Weights.inRange("fusion.weights", 0, huge),
		f.Floors.inRange("fusion.floors", -huge, huge),
	)
}

// A Weighing says how a query's two sides were fused.
type Weighing struct {
	Method  Method  `json:"method"`
	Weights Weights `json:"weights"`
	// Reason says why the auto method chose its weights. It quotes nothing of the query.
	Reason string `json:"reason,omitempty"`
}

// Weights are the two sides' say.
type Weights struct {
	Keyword float64 `json:"keyword"`
	Vector  float64 `json:"vector"`
}

// Evidence is what the auto method knows about a query besides the two lists.
type Evidence struct {
	// Perfect is the keyword score of a chunk that holds each word of the query once.
	Perfect float64 `json:"perfect"`
	// RareIdentifier says that the best keyword hit holds an identifier of the query that hardly any other chunk does.
	RareIdentifier bool `json:"rare_identifier"`
	// Coverage is the share of the query's words that the model's vocabulary holds whole.
	Coverage float64 `json:"coverage"`
}
