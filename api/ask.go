package api

import "cmp"

// Defaults of an [AskRequest].
const (
	DefaultBudget       = 2000
	DefaultAskTimeoutMS = 120_000
)

// An AskRequest has a language model answer from a query's hits. It is the query, with the field "budget".
type AskRequest struct {
	// Budget is how many tokens of passages the model is given.
	Budget int `json:"budget,omitzero"`
	Query
}

// Validate checks the request.
func (r AskRequest) Validate() error {
	if r.Text == "" {
		return BadRequestf(`field "query" is missing or empty`)
	}
	return cmp.Or(inRange("budget", r.Budget, 0, 1_000_000), r.Query.Validate())
}

// Waiting allows for the time that a model takes.
func (r AskRequest) Waiting() Wait {
	return Wait{After: r.After, TimeoutMS: cmp.Or(r.TimeoutMS, DefaultAskTimeoutMS)}
}

// An AskReply holds an answer, in which [1] cites the first passage.
type AskReply struct {
	// Answer is empty if nothing was retrieved, and Empty then says why.
	Answer string    `json:"answer"`
	Empty  Emptiness `json:"empty,omitempty"`
	// Passages are those that the model was given.
	Passages []Passage `json:"passages"`
	// Unsupported lists the numbers that the answer cites and no passage has.
	Unsupported []int         `json:"unsupported,omitempty"`
	Degraded    []Degradation `json:"degraded"`
	TraceID     string        `json:"trace_id"`
}

// A Passage is a hit that a model was given.
type Passage struct {
	Number int  `json:"number"`
	Cited  bool `json:"cited"`
	Source
	// Heading is what the model read above the text: the title, the headings and a table's header.
	Heading string `json:"heading"`
	Text    string `json:"text"`
}
