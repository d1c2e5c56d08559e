package api

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// Defaults of a query.
const (
	DefaultLimit      = 10
	DefaultCandidates = 100
	DefaultK          = 60
	DefaultTimeout    = 5 * time.Second
)

// A Mode says which retrievers a query uses.
type Mode string

// The modes. Keyword and Vector also name the two sides of a hybrid query.
const (
	Hybrid  Mode = "hybrid"
	Keyword Mode = "keyword"
	Vector  Mode = "vector"
)

// A Method is a way to fuse rankings.
type Method string

// The fusion methods.
const (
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

// A Query is a search. Only Text is required. Fields are pointers where zero differs from absent.
type Query struct {
	Text string `json:"query"`
	// Vector stands in for the embedding of Text.
	Vector []float32 `json:"vector,omitempty"`
	Mode   Mode      `json:"mode,omitempty"`
	Filter Filter    `json:"filter,omitzero"`

	Limit  *int `json:"limit,omitzero"`
	Offset int  `json:"offset,omitzero"`

	Candidates Sides[int] `json:"candidates,omitzero"`
	Fusion     Fusion     `json:"fusion,omitzero"`
	// Thresholds drops a side's candidates that score less, before fusion.
	Thresholds Sides[float64] `json:"thresholds,omitzero"`
	// MinScore drops hits whose final score is less.
	MinScore *float64 `json:"min_score,omitzero"`
	// Dedup false keeps equal text from several documents as separate hits.
	Dedup *bool `json:"dedup,omitzero"`
	// PerDocument caps the hits from one document. Zero is no cap.
	PerDocument int `json:"per_document,omitzero"`
	// Neighbors widens each hit by this many chunks each way.
	Neighbors int  `json:"neighbors,omitzero"`
	Rerank    bool `json:"rerank,omitzero"`

	// AllowDegraded false turns the failure of one side into an error.
	AllowDegraded *bool `json:"allow_degraded,omitzero"`
	Wait
}

// Wait holds the fields of a request that control when it is answered.
type Wait struct {
	// After is the sequence from a publish acknowledgement. The request waits until
	// every write to the collection up to that one is searchable or has failed.
	After     uint64 `json:"after,omitzero"`
	TimeoutMS int    `json:"timeout_ms,omitzero"`
}

// Waiting returns w, for code that takes any request.
func (w Wait) Waiting() Wait { return w }

// Timeout returns the request's deadline, counted from its arrival.
func (w Wait) Timeout() time.Duration {
	return cmp.Or(time.Duration(w.TimeoutMS)*time.Millisecond, DefaultTimeout)
}

// Validate checks the fields' ranges.
func (w Wait) Validate() error { return inRange("timeout_ms", w.TimeoutMS, 0, MaxTimeoutMS) }

// Sides holds a setting for each retriever.
type Sides[T int | float64] struct {
	Keyword *T `json:"keyword,omitzero"`
	Vector  *T `json:"vector,omitzero"`
}

// Or returns one side's setting, or fallback where it has none.
func (s Sides[T]) Or(side Mode, fallback T) T {
	if side == Keyword {
		return valueOr(s.Keyword, fallback)
	}
	return valueOr(s.Vector, fallback)
}

func (s Sides[T]) inRange(field string, low, high T) error {
	return cmp.Or(
		inRange(field+".keyword", s.Or(Keyword, low), low, high),
		inRange(field+".vector", s.Or(Vector, low), low, high),
	)
}

// Fusion says how the two rankings become one.
type Fusion struct {
	Method  Method         `json:"method,omitempty"`
	Weights Sides[float64] `json:"weights,omitzero"`
	// K is RRF's rank constant.
	K *float64 `json:"k,omitzero"`
	// Normalizer and Floors are for the weighted method.
	Normalizer Normalizer     `json:"normalizer,omitempty"`
	Floors     Sides[float64] `json:"floors,omitzero"`
	// Window cuts each side's list, and the fused list, to this length. Zero cuts nothing.
	Window int `json:"window,omitzero"`
}

// RankConstant returns K or its default.
func (f Fusion) RankConstant() float64 { return valueOr(f.K, DefaultK) }

func (f Fusion) validate() error {
	const huge = 1e6
	switch {
	case f.Weights.Or(Keyword, 1) == 0 && f.Weights.Or(Vector, 1) == 0:
		return BadRequestf(`field "fusion.weights": one weight must be above zero`)
	case f.Method != Weighted && f.Normalizer != "":
		return BadRequestf(`field "fusion.normalizer" needs "method": "weighted"`)
	case f.Normalizer != Bounded && f.Floors != Sides[float64]{}:
		return BadRequestf(`field "fusion.floors" needs "normalizer": "bounded"`)
	}
	return cmp.Or(
		oneOf("fusion.method", f.Method, RRF, Weighted),
		oneOf("fusion.normalizer", f.Normalizer, MinMax, Max, Bounded, Distribution),
		inRange("fusion.k", f.RankConstant(), 0, huge),
		inRange("fusion.window", f.Window, 0, 2*MaxCandidates),
		f.Weights.inRange("fusion.weights", 0, huge),
		f.Floors.inRange("fusion.floors", -huge, huge),
	)
}

// PageSize returns Limit or its default.
func (q Query) PageSize() int { return valueOr(q.Limit, DefaultLimit) }

// Deduplicates returns Dedup or its default, true.
func (q Query) Deduplicates() bool { return valueOr(q.Dedup, true) }

// MayDegrade returns AllowDegraded or its default, true.
func (q Query) MayDegrade() bool { return valueOr(q.AllowDegraded, true) }

// DecodeQuery reads and validates a query. A body that does not start with a brace is the query's text.
func DecodeQuery(data []byte) (Query, error) {
	// A byte-order mark must not turn a filtered query into bare text.
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	var q Query
	if !bytes.HasPrefix(data, []byte("{")) {
		q.Text = string(data)
	} else if err := Decode(data, &q); err != nil {
		return Query{}, err
	}
	return q, q.Validate()
}

// Validate checks everything that does not depend on the collection.
func (q Query) Validate() error {
	switch {
	case strings.TrimSpace(q.Text) == "" && (q.Mode != Vector || q.Vector == nil):
		return BadRequestf(`field "query" is missing or empty`)
	case !utf8.ValidString(q.Text):
		return BadRequestf(`field "query" must be UTF-8`)
	case q.Rerank:
		return BadRequestf(`field "rerank": this version of braid has no reranker`)
	case q.Vector != nil:
		if err := ValidateVector("vector", q.Vector); err != nil {
			return err
		}
	}
	return cmp.Or(
		fits("query", len(q.Text), MaxQueryBytes),
		oneOf("mode", q.Mode, Hybrid, Keyword, Vector),
		inRange("limit", q.PageSize(), 1, MaxLimit),
		inRange("offset", q.Offset, 0, math.MaxInt32),
		inRange("per_document", q.PerDocument, 0, math.MaxInt32),
		inRange("neighbors", q.Neighbors, 0, MaxNeighbors),
		q.Candidates.inRange("candidates", 1, MaxCandidates),
		q.Fusion.validate(),
		q.Wait.Validate(),
	)
}
