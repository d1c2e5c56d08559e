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

	DefaultRerankDepth   = 30
	DefaultRerankTimeout = 3 * time.Second
)

// A Mode says which retrievers a query uses.
type Mode string

// The modes. Keyword and Vector also name the two sides of a hybrid query.
const (
	Hybrid  Mode = "hybrid"
	Keyword Mode = "keyword"
	Vector  Mode = "vector"
)

// A Query is a search. Only Text is required. Fields are pointers where zero differs from absent.
type Query struct {
	Text string `json:"query"`
	// Vector stands in for the embedding of Text.
	Vector Embedding `json:"vector,omitempty"`
	Mode   Mode      `json:"mode,omitempty"`
	Filter Filter    `json:"filter,omitzero"`
	// Phrases makes each "quoted phrase" of Text a condition, on both sides.
	Phrases bool `json:"phrases,omitzero"`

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
	Neighbors int `json:"neighbors,omitzero"`

	// Rerank has a cross-encoder reorder the first RerankDepth results, within RerankTimeoutMS.
	Rerank          *bool `json:"rerank,omitzero"`
	RerankDepth     int   `json:"rerank_depth,omitzero"`
	RerankTimeoutMS int   `json:"rerank_timeout_ms,omitzero"`
	// MMR trades relevance, at 1, against diversity, at 0.
	MMR *float64 `json:"mmr,omitzero"`
	// Explain adds an [Explanation] to the reply.
	Explain bool `json:"explain,omitzero"`

	// Standby searches the generation that a migration has built, or has left, instead of the one in use.
	Standby bool `json:"standby,omitzero"`
	// User and Session go into the span. User also picks the arm of an experiment.
	User    string `json:"user,omitempty"`
	Session string `json:"session,omitempty"`
	// Log false keeps the query out of the query log.
	Log *bool `json:"log,omitzero"`

	// AllowDegraded false turns the failure of one side, or of the reranker, into an error.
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

// PageSize returns Limit or its default.
func (q Query) PageSize() int { return valueOr(q.Limit, DefaultLimit) }

// Deduplicates returns Dedup or its default, true.
func (q Query) Deduplicates() bool { return valueOr(q.Dedup, true) }

// Reranks returns Rerank or its default, false. A query without text has nothing to rerank by.
func (q Query) Reranks() bool { return valueOr(q.Rerank, false) && strings.TrimSpace(q.Text) != "" }

// RerankedDepth returns RerankDepth or its default.
func (q Query) RerankedDepth() int { return cmp.Or(q.RerankDepth, DefaultRerankDepth) }

// RerankTimeout returns the reranker's time budget. The request's own deadline may come first.
func (q Query) RerankTimeout() time.Duration {
	return cmp.Or(time.Duration(q.RerankTimeoutMS)*time.Millisecond, DefaultRerankTimeout)
}

// IsLogged returns Log or its default, true.
func (q Query) IsLogged() bool { return valueOr(q.Log, true) }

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
	case valueOr(q.Rerank, false) && !q.Reranks():
		return BadRequestf(`field "rerank" needs the text in "query"`)
	case q.Vector != nil:
		if err := ValidateVector("vector", q.Vector); err != nil {
			return err
		}
	}
	return cmp.Or(
		fits("query", len(q.Text), MaxQueryBytes),
		fits("user", len(q.User), MaxIDBytes),
		fits("session", len(q.Session), MaxIDBytes),
		oneOf("mode", q.Mode, Hybrid, Keyword, Vector),
		inRange("limit", q.PageSize(), 1, MaxLimit),
		inRange("offset", q.Offset, 0, math.MaxInt32),
		inRange("per_document", q.PerDocument, 0, math.MaxInt32),
		inRange("neighbors", q.Neighbors, 0, MaxNeighbors),
		inRange("rerank_depth", q.RerankDepth, 0, MaxRerankDepth),
		inRange("rerank_timeout_ms", q.RerankTimeoutMS, 0, MaxTimeoutMS),
		inRange("mmr", valueOr(q.MMR, 1), 0, 1),
		q.Candidates.inRange("candidates", 1, MaxCandidates),
		q.Fusion.validate(),
		q.Wait.Validate(),
	)
}
