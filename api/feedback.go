package api

import (
	"cmp"
	"regexp"
	"time"
)

// A Thumb is a user's own judgment.
type Thumb string

// The thumbs.
const (
	Up   Thumb = "up"
	Down Thumb = "down"
)

// Feedback is what a user did with a reply. It may come in several parts.
type Feedback struct {
	TraceID string `json:"trace_id"`
	// ID is that of a hit. A thumb without one is for the whole reply.
	ID    string `json:"id,omitempty"`
	Click bool   `json:"click,omitzero"`
	// DwellMS is how long the user stayed with the hit. It implies a click.
	DwellMS *int  `json:"dwell_ms,omitzero"`
	Thumbs  Thumb `json:"thumbs,omitempty"`
}

var traceID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Validate checks the feedback.
func (f Feedback) Validate() error {
	const day = 24 * 60 * 60 * 1000
	clicked := f.Click || f.DwellMS != nil
	switch {
	case !traceID.MatchString(f.TraceID):
		return BadRequestf(`field "trace_id" must be that of a reply: 32 hex digits`)
	case !clicked && f.Thumbs == "":
		return BadRequestf(`feedback needs one of the fields "click", "dwell_ms" and "thumbs"`)
	case clicked || f.ID != "":
		if err := ValidateID(f.ID); err != nil {
			return err
		}
	}
	return cmp.Or(oneOf("thumbs", f.Thumbs, Up, Down), inRange("dwell_ms", valueOr(f.DwellMS, 0), 0, day))
}

// Waiting returns the default: feedback waits for no write.
func (Feedback) Waiting() Wait { return Wait{} }

// Scope meets any required filter, since feedback reads nothing.
func (Feedback) Scope() Filter { return Nothing }

// A LoggedQuery is a query that was answered.
type LoggedQuery struct {
	Time    time.Time `json:"time"`
	TraceID string    `json:"trace_id"`
	// Query is as the caller sent it, less its vector.
	Query Query `json:"query"`
	// Hits holds the documents on the page, duplicates included.
	Hits       []string    `json:"hits"`
	Experiment *Assignment `json:"experiment,omitzero"`
}

// A QueriesRequest asks for the latest logged queries. With a filter, it gets only those that had the very same.
type QueriesRequest struct {
	Limit  int    `json:"limit,omitzero"`
	Filter Filter `json:"filter,omitzero"`
	Wait
}

// Validate checks the request.
func (r QueriesRequest) Validate() error {
	return cmp.Or(inRange("limit", r.Limit, 0, MaxLimit), r.Wait.Validate())
}

// Scope returns the filter that limits what the request may see.
func (r QueriesRequest) Scope() Filter { return r.Filter }

// A QueriesReply holds logged queries, newest first.
type QueriesReply struct {
	Queries []LoggedQuery `json:"queries"`
}
