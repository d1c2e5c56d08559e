package query

import (
	"cmp"
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever"
)

// why says what became of one document in a query. It runs the query as any other is run, and reads the rankings that it went through.
func (s *Service) why(ctx context.Context, r request) (body []byte, err error) {
	ctx, span := s.Tracer.Receive(ctx, "why", trace.SpanKindServer, r.subject, r.header)
	defer func() { span.Finish(err) }()
	var asked api.WhyRequest
	if err := cmp.Or(api.Decode(r.body, &asked), asked.Validate()); err != nil {
		return nil, err
	}
	ctx, cancel := withDeadline(ctx, r, asked.Wait)
	defer cancel()
	run, err := s.newSearch(ctx, r, asked.Query, span)
	if err != nil {
		return nil, err
	}
	in := &inquiry{service: s, search: run, WhyReply: api.WhyReply{ID: asked.ID}, protected: s.protects(r.collection)}
	if err := in.conduct(ctx, r.collection); err != nil {
		return nil, err
	}
	span.SetAttributes(attribute.String("braid.document", asked.ID), attribute.String("braid.verdict", string(in.Verdict)))
	in.TraceID = span.SpanContext().TraceID().String()
	return s.encode(in.WhyReply)
}

// An inquiry is a search, and the reply about one document in it.
type inquiry struct {
	*search
	api.WhyReply
	service   *Service
	protected bool
	doc       *retriever.Document // the version that queries see, if any
}

func (in *inquiry) rule(verdict api.Verdict, format string, args ...any) {
	in.Verdict, in.Detail = verdict, fmt.Sprintf(format, args...)
}

func (in *inquiry) conduct(ctx context.Context, collection string) error {
	if err := api.ValidateCollection(collection); err != nil {
		return err
	}
	if err := in.service.awaitWrites(ctx, collection, in.After); err != nil {
		return err
	}
	// In the order in which a write moves, as for a status.
	state, failure, err := in.service.documentState(ctx, collection, in.ID)
	if err != nil {
		return err
	}
	in.view, err = in.service.openFor(ctx, collection, in.Query, true)
	if err == nil {
		defer in.view.Release()
		state, err = in.findDocument(ctx, state)
	}
	if err != nil && (api.CodeOf(err) != api.NotFound || state == api.Unknown) {
		return err
	}
	passes := in.doc != nil && in.Filter.Match(in.doc.Metadata)
	if !passes && in.protected { // the caller may not learn whether the id is in use
		in.rule(api.FilteredOut, "no document with this id passes the filter")
		return nil
	}
	if in.doc != nil {
		if err := in.judge(ctx, passes); err != nil {
			return err
		}
	}
	in.blameWrite(state, failure)
	return nil
}

// findDocument sets doc, and completes the state from the log.
func (in *inquiry) findDocument(ctx context.Context, state api.State) (api.State, error) {
	if in.doc = in.view.Document(in.ID); in.doc != nil || state != api.Unknown {
		return state, nil
	}
	switch entry, err := in.view.replica.Log.Latest(ctx, in.ID); {
	case err != nil || entry.Record == nil:
		return state, err
	case entry.Deleted:
		return api.Deleted, nil
	}
	return api.Pending, nil
}

// blameWrite rules for a document whose latest write has not taken effect, unless an older version was found.
func (in *inquiry) blameWrite(state api.State, failure *streams.Failure) {
	if failure != nil {
		in.Failure = in.service.report(failure)
	}
	older := ""
	if in.doc != nil {
		older = "; of the version before it: " + in.Detail
	}
	switch {
	case in.Verdict == api.Found:
	case state == api.Pending:
		in.rule(api.Queued, "its latest write is waiting for an ingest worker%s", older)
	case state == api.Failed:
		in.rule(api.WriteFailed, "its latest write failed: %s%s", in.Failure.Reason, older)
	case state == api.Deleted:
		in.rule(api.WasDeleted, "it was deleted")
	case in.doc == nil:
		in.rule(api.NeverReceived, "this collection has had no write with this id")
	}
}
