package query

import (
	"cmp"
	"context"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

var errNotLogging = api.BadRequestf("this worker logs no queries, so it has none to list or to take feedback on")

// remember logs a query as it was asked, with the documents that it was answered with.
func (s *Service) remember(collection streams.Collection, asked api.Query, reply api.Reply) {
	if s.Journal == nil || !asked.IsLogged() {
		return
	}
	asked.Vector = nil
	logged := api.LoggedQuery{Time: time.Now(), TraceID: reply.TraceID, Query: asked, Hits: make([]string, 0, len(reply.Hits)), Experiment: reply.Experiment}
	for _, hit := range reply.Hits {
		logged.Hits = append(logged.Hits, hit.ID)
		for _, duplicate := range hit.Duplicates {
			logged.Hits = append(logged.Hits, duplicate.ID)
		}
	}
	s.Journal.Add(collection, logged)
}

// feedback stores what it is given. Whoever reads the journal matches it to its query, which another worker may not have stored yet.
func (s *Service) feedback(ctx context.Context, collection string, f api.Feedback) ([]byte, error) {
	if s.Journal == nil {
		return nil, errNotLogging
	}
	if _, err := s.Replicas.Get(ctx, collection); err != nil {
		return nil, err
	}
	return []byte("{}"), s.Journal.AddFeedback(ctx, collection, f)
}

func (s *Service) queries(ctx context.Context, collection string, r api.QueriesRequest) ([]byte, error) {
	const defaultLimit = 20
	if s.Journal == nil {
		return nil, errNotLogging
	}
	if err := api.ValidateCollection(collection); err != nil {
		return nil, err
	}
	s.Journal.Flush()
	recent, err := s.Journal.Recent(ctx, collection, cmp.Or(r.Limit, defaultLimit), func(q api.LoggedQuery) bool {
		return r.Filter.IsZero() || q.Query.Filter.String() == r.Filter.String()
	})
	if err != nil {
		return nil, err
	}
	return s.encodePage(len(recent), func(n int) any { return api.QueriesReply{Queries: recent[:n]} })
}
