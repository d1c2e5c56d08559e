package api

import "cmp"

// Defaults are the ranking settings that a collection gives the queries that leave them out.
type Defaults struct {
	Candidates  Sides[int] `json:"candidates,omitzero"`
	Fusion      Fusion     `json:"fusion,omitzero"`
	Rerank      *bool      `json:"rerank,omitzero"`
	RerankDepth int        `json:"rerank_depth,omitzero"`
}

// Validate checks the settings as a query's would be.
func (d Defaults) Validate() error { return Query{Text: "any"}.With(d).Validate() }

// With returns the query with defaults in the place of what it leaves out.
func (q Query) With(d Defaults) Query {
	q.Candidates.Keyword = cmp.Or(q.Candidates.Keyword, d.Candidates.Keyword)
	q.Candidates.Vector = cmp.Or(q.Candidates.Vector, d.Candidates.Vector)
	q.Fusion = q.Fusion.over(d.Fusion)
	q.Rerank, q.RerankDepth = cmp.Or(q.Rerank, d.Rerank), cmp.Or(q.RerankDepth, d.RerankDepth)
	return q
}
