package query

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
)

// query answers a search.
func (s *Service) query(ctx context.Context, r request) (body []byte, err error) {
	ctx, span := s.Tracer.Receive(ctx, "query", trace.SpanKindServer, r.subject, r.header)
	defer func() { span.Finish(err) }()
	q, err := api.DecodeQuery(r.body)
	if err != nil {
		return nil, err
	}
	if q, err = s.settle(r.collection, q); err != nil {
		return nil, err
	}
	span.Query(q.Text, q.Filter)
	ctx, cancel := withDeadline(ctx, r, q.Wait)
	defer cancel()

	reply, err := s.search(ctx, r, q)
	if err != nil {
		return nil, err
	}
	describeReply(span, reply)
	reply.TraceID, reply.TookMS = span.SpanContext().TraceID().String(), millisecondsSince(r.arrived)
	return s.encode(reply)
}

// settle checks that the caller may ask, and fills in the collection's defaults.
func (s *Service) settle(collection string, q api.Query) (api.Query, error) {
	catalog, err := s.Catalog()
	if err != nil {
		return q, err
	}
	return q.With(catalog.Defaults[collection]), q.Filter.Require(catalog.Required[collection])
}

// withDeadline ends a little early: the reply has to be on its way before the caller's own clock runs out.
func withDeadline(ctx context.Context, r request, w api.Wait) (context.Context, context.CancelFunc) {
	margin := min(w.Timeout()/10, 50*time.Millisecond)
	return context.WithDeadline(ctx, r.arrived.Add(w.Timeout()-margin))
}

func millisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

func (s *Service) search(ctx context.Context, r request, q api.Query) (api.Reply, error) {
	if err := s.awaitWrites(ctx, r.collection, q.After); err != nil {
		return api.Reply{}, err
	}
	v, err := s.open(ctx, r.collection, q.After > 0)
	if api.CodeOf(err) == api.NotFound {
		// A collection exists from its first put, even if no worker has taken that yet.
		if oldest, _ := s.Streams.Inbox.Oldest(ctx, api.Subject(r.collection, api.OpPut)); oldest > 0 {
			return api.Reply{Empty: api.NoMatch}, nil
		}
		v, err = s.open(ctx, r.collection, q.After > 0)
	}
	if err != nil {
		return api.Reply{}, err
	}
	defer v.Release()
	run := &search{Config: &s.Config, Query: q, view: v, stages: api.Stages{Wait: millisecondsSince(r.arrived)}}
	if err := run.run(ctx); err != nil {
		return api.Reply{}, err
	}
	return run.reply()
}

// A search is one query on its way from two rankings to a reply. It keeps each
// ranking that it passes through, for explanations and verdicts.
type search struct {
	*Config
	api.Query
	view view

	// among is the chunks with the quoted phrases, or nil if the query has none.
	among           *retriever.Selection
	keyword, vector side
	routed          bool

	weighing *api.Weighing
	fused    []fusion.Result
	// folded is fused without duplicates and capped for each document, and reranked is the head of that in its new order.
	folded, reranked []fusion.Result
	// results is every page.
	results []fusion.Result

	degraded []api.Degradation
	stages   api.Stages
}

func (s *search) run(ctx context.Context) error {
	if err := s.retrieve(ctx); err != nil {
		return err
	}
	return s.rank(ctx)
}

// degrade notes a failure, and returns it if the caller allows none.
func (s *search) degrade(source string, failure error) error {
	s.degraded = append(s.degraded, api.Degradation{Source: source, Reason: failure.Error()})
	if s.MayDegrade() {
		return nil
	}
	return failure
}
