package api

// A Reply answers a query.
type Reply struct {
	Hits []Hit `json:"hits"`
	// Total counts the hits on all pages.
	Total int `json:"total"`
	// Empty says why there are no hits.
	Empty Emptiness `json:"empty,omitempty"`
	// Fusion is nil in keyword and vector mode.
	Fusion *Weighing `json:"fusion,omitzero"`
	// Degraded lists what failed. The hits come from what did not.
	Degraded []Degradation `json:"degraded"`
	TraceID  string        `json:"trace_id"`
	TookMS   float64       `json:"took_ms"`

	Experiment  *Assignment  `json:"experiment,omitzero"`
	Explanation *Explanation `json:"explanation,omitzero"`
}

// An Emptiness is the reason that a reply has no hits.
type Emptiness string

// The reasons for an empty reply.
const (
	NoMatch         Emptiness = "no_match"
	BelowThreshold  Emptiness = "below_threshold"
	WindowExhausted Emptiness = "window_exhausted"
)

// A Degradation is a part of a query that failed.
type Degradation struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// A Hit is a passage: bytes Start to End of a document's text.
type Hit struct {
	Source
	Headings []string `json:"headings"`
	// TableHeader is the header of the table in which the passage starts.
	TableHeader string `json:"table_header,omitempty"`
	Text        string `json:"text"`
	// Chunks is the first and last chunk of a passage that was widened by neighbors.
	Chunks []int `json:"chunks,omitempty"`

	Score float64 `json:"score"`
	// Keyword and Vector are nil where that side did not return the chunk.
	Keyword *Placement `json:"keyword,omitzero"`
	Vector  *Placement `json:"vector,omitzero"`
	// Fused is its place before reranking, and Reranked after, if it was within the depth.
	Fused    *Placement `json:"fused,omitzero"`
	Reranked *Placement `json:"reranked,omitzero"`
	// Duplicates are the other documents' candidates with equal or nearly equal text.
	Duplicates []Source `json:"duplicates,omitempty"`
}

// A Source says where a passage stands.
type Source struct {
	ID    string `json:"id"`
	Chunk int    `json:"chunk"`
	Title string `json:"title"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Page and LastPage are where the passage starts and ends, from 1, in a document that has pages.
	Page     int      `json:"page,omitzero"`
	LastPage int      `json:"last_page,omitzero"`
	Metadata Metadata `json:"metadata"`
}

// A Placement is where one side put a chunk. Ranks start at 1.
type Placement struct {
	Rank  int     `json:"rank"`
	Score float64 `json:"score"`
}
