package api

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// A WhyRequest asks what became of a document in a query. It is the query, with the field "id".
type WhyRequest struct {
	ID string `json:"id"`
	Query
}

// Validate checks the request.
func (r WhyRequest) Validate() error { return cmp.Or(ValidateID(r.ID), r.Query.Validate()) }

// A Verdict is the one reason that a document is, or is not, among a query's hits.
type Verdict string

// The verdicts.
const (
	Found         Verdict = "found"
	NeverReceived Verdict = "never_received"
	Queued        Verdict = "queued"
	WriteFailed   Verdict = "failed"
	WasDeleted    Verdict = "deleted"
	FilteredOut   Verdict = "filtered_out"
	Missed        Verdict = "missed"      // by both sides
	RankedDown    Verdict = "ranked_down" // in fusion, though one side had it high enough
	Merged        Verdict = "duplicate"   // into another document's hit
	Demoted       Verdict = "demoted"     // by the reranker, or by MMR
	Cut           Verdict = "cut"         // by a limit, window or threshold
)

// A WhyReply explains one document's fate.
type WhyReply struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	// Detail is the verdict as a sentence.
	Detail string `json:"detail"`
	// Rank is the document's place among the hits of all pages, or zero.
	Rank int `json:"rank,omitzero"`

	// Each standing is that of the document's best chunk there. It is nil where the document has none.
	Keyword  *Standing `json:"keyword,omitzero"`
	Vector   *Standing `json:"vector,omitzero"`
	Fused    *Standing `json:"fused,omitzero"`
	Reranked *Standing `json:"reranked,omitzero"`
	// MissingTerms are the query's words that the document lacks.
	MissingTerms []string `json:"missing_terms,omitempty"`
	DuplicateOf  string   `json:"duplicate_of,omitempty"`
	// Failure is the document's latest write, if that failed.
	Failure *Failure `json:"failure,omitzero"`

	Remedy   *Remedy       `json:"remedy,omitzero"`
	Fusion   *Weighing     `json:"fusion,omitzero"`
	Degraded []Degradation `json:"degraded"`
	TraceID  string        `json:"trace_id"`
}

// A Standing is a chunk's true place in a ranking, even below the candidates that a side returns.
type Standing struct {
	Placement
	Chunk int `json:"chunk"`
}

// A Remedy is a change to the query that was run, and that brought the document into the page.
type Remedy struct {
	// Set holds the query's fields to replace. Null removes one.
	Set  map[string]jsontext.Value `json:"set"`
	Rank int                       `json:"rank"`
}
