package api

// An Explanation shows each ranking that a query went through.
type Explanation struct {
	Keyword []Candidate `json:"keyword"`
	Vector  []Candidate `json:"vector"`
	// Fused is the list before duplicates are folded and documents capped.
	Fused    []Candidate `json:"fused"`
	Reranked []Candidate `json:"reranked,omitempty"`
	Evidence Evidence    `json:"evidence"`
	Stages   Stages      `json:"stages_ms"`
}

// A Candidate is an entry of a ranking. The first few of each, as many as the query's limit, have an Excerpt.
type Candidate struct {
	ID      string   `json:"id"`
	Chunk   int      `json:"chunk"`
	Score   float64  `json:"score"`
	Excerpt *Excerpt `json:"excerpt,omitzero"`
}

// An Excerpt is a chunk's text, in parts that alternate: the second, fourth and so on match the query.
type Excerpt struct {
	Title    string   `json:"title"`
	Headings []string `json:"headings"`
	Parts    []string `json:"parts"`
}

// Stages holds the milliseconds that each step of a query took. Keyword runs beside Embedding and Vector.
type Stages struct {
	// Wait is for "after", and for the index to open or catch up.
	Wait      float64 `json:"wait"`
	Keyword   float64 `json:"keyword"`
	Embedding float64 `json:"embedding"`
	Vector    float64 `json:"vector"`
	Fusion    float64 `json:"fusion"`
	Rerank    float64 `json:"rerank"`
	// Read is for the hits' text.
	Read float64 `json:"read"`
}

// All yields each stage by its name in JSON.
func (s Stages) All(yield func(stage string, ms float64) bool) {
	_ = yield("wait", s.Wait) && yield("keyword", s.Keyword) && yield("embedding", s.Embedding) && yield("vector", s.Vector) &&
		yield("fusion", s.Fusion) && yield("rerank", s.Rerank) && yield("read", s.Read)
}
