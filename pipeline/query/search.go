package query

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

// query answers a search.
func (s *Service) query(ctx context.Context, r request) (body []byte, err error) {
	ctx, span := s.Tracer.Receive(ctx, "query", trace.SpanKindServer, r.subject, r.header)
	defer func() {
		if span.Finish(err); err != nil {
			s.Metrics.Refused(s.label(r.collection), codeOf(err))
		}
	}()
	asked, err := api.DecodeQuery(r.body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withDeadline(ctx, r, asked.Wait)
	defer cancel()
	run, err := s.newSearch(ctx, r, asked, span)
	if err != nil {
		return nil, err
	}
	reply, err := s.answer(ctx, r, run, span)
	if err != nil {
		return nil, err
	}
	if body, err = s.encode(reply); err == nil {
		s.record(r, run, reply)
	}
	return body, err
}

// newSearch checks that the caller may ask, and fills in what the query leaves to an experiment and to the collection.
func (s *Service) newSearch(ctx context.Context, r request, q api.Query, span tracing.Span) (*search, error) {
	span.Query(q.Text, q.Filter)
	span.Caller(ctx, q.User, q.Session)
	catalog, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	arm, settings := catalog.Experiments[r.collection].Assign(q.User)
	run := &search{Config: &s.Config, Query: q.With(settings).With(catalog.Defaults[r.collection]), asked: q, arm: arm}
	return run, q.Filter.Require(catalog.Required[r.collection])
}

// record counts and logs a search that has been answered.
func (s *Service) record(r request, run *search, reply api.Reply) {
	if run.view.replica != nil {
		s.Metrics.Answered(r.collection, reply, run.stages, time.Since(r.arrived))
		s.remember(run.view.replica.Log.Collection, run.asked, reply)
	}
}

// withDeadline ends a little early: the reply has to be on its way before the caller's own clock runs out.
func withDeadline(ctx context.Context, r request, w api.Wait) (context.Context, context.CancelFunc) {
	margin := min(w.Timeout()/10, 50*time.Millisecond)
	return context.WithDeadline(ctx, r.arrived.Add(w.Timeout()-margin))
}

func millisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

// answer runs a search to its reply.
func (s *Service) answer(ctx context.Context, r request, run *search, span tracing.Span) (api.Reply, error) {
	reply, err := s.find(ctx, r, run, span)
	if err == nil {
		reply.TraceID, reply.TookMS, reply.Experiment = span.SpanContext().TraceID().String(), millisecondsSince(r.arrived), run.arm
		describeReply(span, reply)
	}
	return reply, err
}

func (s *Service) find(ctx context.Context, r request, run *search, span tracing.Span) (api.Reply, error) {
	if err := s.awaitWrites(ctx, r.collection, run.After); err != nil {
		return api.Reply{}, err
	}
	v, err := s.openFor(ctx, r.collection, run.Query, run.After > 0)
	if api.CodeOf(err) == api.NotFound {
		// A collection exists from its first put, even if no worker has taken that yet.
		if oldest, _ := s.Streams.Inbox.Oldest(ctx, api.Subject(r.collection, api.OpPut)); oldest > 0 {
			return api.Reply{Empty: api.NoMatch}, nil
		}
		v, err = s.openFor(ctx, r.collection, run.Query, run.After > 0)
	}
	if err != nil {
		return api.Reply{}, err
	}
	defer v.Release()
	run.view, run.stages.Wait = v, millisecondsSince(r.arrived)
	if err := run.run(ctx); err != nil {
		return api.Reply{}, err
	}
	span.Summarize(resultRanking{run, run.page(run.results)})
	return run.reply()
}

// A search is one query on its way from two rankings to a reply. It keeps each
// ranking that it passes through, for explanations and verdicts.
type search struct {
	*Config
	api.Query
	asked api.Query // as it came, without defaults
	view  view
	arm   *api.Assignment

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

func (s *search) count(use metrics.Use, tokens int) {
	s.Metrics.Tokens(s.view.replica.Log.Collection.Name, use, tokens)
}

// degrade notes a failure, and returns it if the caller allows none.
func (s *search) degrade(source string, failure error) error {
	s.degraded = append(s.degraded, api.Degradation{Source: source, Reason: failure.Error()})
	if s.MayDegrade() {
		return nil
	}
	return failure
}
