// Package feedback turns what users did with replies into judgments, and into the outcome of an experiment.
package feedback

import (
	"context"
	"iter"
	"slices"

	"github.com/braid/braid/api"
)

// A Journal holds logged queries and the feedback on them, oldest first.
type Journal interface {
	Queries(ctx context.Context, collection string) iter.Seq2[api.LoggedQuery, error]
	Feedback(ctx context.Context, collection string) iter.Seq2[api.Feedback, error]
}

// A Visit is a query and what came of it.
type Visit struct {
	api.LoggedQuery
	// Reactions is by document. The key "" is the reply as a whole.
	Reactions map[string]Reaction
}

// A Reaction is all the feedback on one hit. Sending the same twice changes nothing.
type Reaction struct {
	Clicked bool
	DwellMS *int      // the longest
	Thumbs  api.Thumb // the latest
}

func (r Reaction) with(f api.Feedback) Reaction {
	r.Clicked = r.Clicked || f.Click || f.DwellMS != nil
	if f.DwellMS != nil && (r.DwellMS == nil || *f.DwellMS > *r.DwellMS) {
		r.DwellMS = f.DwellMS
	}
	if f.Thumbs != "" {
		r.Thumbs = f.Thumbs
	}
	return r
}

// Visits passes each logged query to visit. A trace may hold several queries, so feedback goes to those that returned its document.
func Visits(ctx context.Context, journal Journal, collection string, visit func(Visit)) error {
	byTrace := map[string]map[string]Reaction{}
	for f, err := range journal.Feedback(ctx, collection) {
		if err != nil {
			return err
		}
		if byTrace[f.TraceID] == nil {
			byTrace[f.TraceID] = map[string]Reaction{}
		}
		byTrace[f.TraceID][f.ID] = byTrace[f.TraceID][f.ID].with(f)
	}
	for q, err := range journal.Queries(ctx, collection) {
		if err != nil {
			return err
		}
		v := Visit{q, map[string]Reaction{}}
		for id, reaction := range byTrace[q.TraceID] {
			if id == "" || slices.Contains(q.Hits, id) {
				v.Reactions[id] = reaction
			}
		}
		visit(v)
	}
	return nil
}
