package query

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

// query answers a search.
func (s *Service) query(ctx context.Context, r request) (body []byte, err error) {
	ctx, span := s.Tracer.Receive(ctx, "query", trace.SpanKindServer, r.subject, r.header)
	defer func() { span.Finish(err) }()
	q, err := api.DecodeQuery(r.body)
	if err == nil {
		err = s.authorize(r.collection, q.Filter)
	}
	if err != nil {
		return nil, err
	}
	span.Query(q.Text, q.Filter)
	// The reply has to be on its way before the caller's own clock runs out.
	margin := min(q.Timeout()/10, 50*time.Millisecond)
	ctx, cancel := context.WithDeadline(ctx, r.arrived.Add(q.Timeout()-margin))
	defer cancel()

	reply, err := s.search(ctx, r.collection, q)
	if err != nil {
		return nil, err
	}
	describeReply(span, reply)
	reply.TraceID = span.SpanContext().TraceID().String()
	reply.TookMS = float64(time.Since(r.arrived).Microseconds()) / 1000
	return s.encode(reply)
}

func (s *Service) search(ctx context.Context, collection string, q api.Query) (api.Reply, error) {
	if err := s.awaitWrites(ctx, collection, q.After); err != nil {
		return api.Reply{}, err
	}
	v, err := s.open(ctx, collection, q.After > 0)
	if api.CodeOf(err) == api.NotFound {
		// A collection exists from its first put, even if no worker has taken that yet.
		if oldest, _ := s.Streams.Inbox.Oldest(ctx, api.Subject(collection, api.OpPut)); oldest > 0 {
			return api.Reply{Empty: api.NoMatch}, nil
		}
		v, err = s.open(ctx, collection, q.After > 0)
	}
	if err != nil {
		return api.Reply{}, err
	}
	defer v.Release()
	run := &search{Service: s, Query: q, view: v}
	if err := run.retrieve(ctx); err != nil {
		return api.Reply{}, err
	}
	return run.rank(ctx)
}

// A search is one query on its way from two rankings to a reply.
type search struct {
	*Service
	api.Query
	view     view
	sides    []side // those that the query runs
	degraded []api.Degradation
}

// A side is one retriever's part in a search.
type side struct {
	name          api.Mode
	hits          []retriever.Hit
	candidates    []fusion.Candidate // the same hits, by name
	withoutQdrant error              // why the vector side had to do without
}

// candidate describes a chunk for a span.
func candidate(snapshot *replica.Snapshot, slot retriever.Slot, score float64) tracing.Candidate {
	chunk := snapshot.Corpus.Chunk(slot)
	return tracing.Candidate{ID: chunk.Document.ID, Chunk: chunk.Number, Score: score, Text: func() string {
		passage, _ := snapshot.Passage(slot) // a span can do without
		return passage.Text
	}}
}

func describeReply(span tracing.Span, reply api.Reply) {
	if !span.IsRecording() {
		return
	}
	failed := make([]string, len(reply.Degraded))
	for i, d := range reply.Degraded {
		failed[i] = d.Source
	}
	span.SetAttributes(
		attribute.Int("braid.hits", len(reply.Hits)),
		attribute.String("braid.empty", string(reply.Empty)),
		attribute.StringSlice("braid.degraded", failed),
	)
}
