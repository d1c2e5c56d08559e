package feedback

import (
	"context"
	"slices"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
)

// bounceMS is the dwell time below which a click says that the hit was not what the user wanted.
const bounceMS = 10_000

// vote is 2 for a thumb up, -2 for one down, and else 1 for a click that was no bounce.
func (r Reaction) vote() int {
	switch {
	case r.Thumbs == api.Up:
		return 2
	case r.Thumbs == api.Down:
		return -2
	case r.Clicked && (r.DwellMS == nil || *r.DwellMS >= bounceMS):
		return 1
	}
	return 0
}

// Judgments returns the queries for which feedback names a relevant document. A document's grade is the sum of its votes, from 0 to 2.
func Judgments(ctx context.Context, journal Journal, collection string) ([]eval.Query, error) {
	var queries []eval.Query
	places := map[[2]string]int{} // by text and filter
	err := Visits(ctx, journal, collection, func(v Visit) {
		key := [2]string{v.Query.Text, v.Query.Filter.String()}
		for id, reaction := range v.Reactions {
			if id == "" || strings.TrimSpace(v.Query.Text) == "" {
				continue
			}
			if _, seen := places[key]; !seen {
				places[key], queries = len(queries), append(queries, eval.Query{Text: v.Query.Text, Filter: v.Query.Filter, Judged: eval.Judgments{}})
			}
			queries[places[key]].Judged[id] += reaction.vote()
		}
	})
	return slices.DeleteFunc(queries, func(q eval.Query) bool {
		best := 0
		for id, votes := range q.Judged {
			q.Judged[id], best = min(max(votes, 0), 2), max(best, votes)
		}
		return best == 0
	}), err
}
