package ingest

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// A draft is one document of a write, and how to make its record from the one before.
type draft struct {
	id string
	// embeds says that the record before may save it a call of the model.
	embeds bool
	build  func(ctx context.Context, previous *streams.Record) (*streams.Record, error)
}

// store commits a write's documents, but for those that a later write has won. It returns, for each, the reason
// why it never can be stored, or nil. Even an unchanged document commits: otherwise, of the writes A, B, A, a slow B could win.
func (w *Worker) store(ctx context.Context, log *streams.Log, order streams.Order, drafts []draft) (refusals []error, err error) {
	about := attribute.Int("braid.documents", len(drafts))
	if len(drafts) == 1 {
		about = attribute.String("braid.document", drafts[0].id)
	}
	trace.SpanFromContext(ctx).SetAttributes(about)
	for part := range slices.Chunk(drafts, streams.MaxBatch) {
		changes, refused, err := w.prepare(ctx, log, order, part)
		if err != nil {
			return nil, err
		}
		_, span := w.tracer.Step(ctx, "commit")
		err = log.Commit(ctx, changes...)
		if span.Finish(err); err != nil {
			return nil, err
		}
		refusals = append(refusals, refused...)
	}
	if len(drafts) > 1 { // one question can save one for each
		if failed, err := w.streams.Failures.Count(ctx, log.Collection.Name); failed == 0 || err != nil {
			return refusals, err
		}
	}
	for i := 0; i < len(drafts) && err == nil; i++ {
		if refusals[i] == nil {
			err = w.clearFailures(ctx, log.Collection.Name, drafts[i].id, order)
		}
	}
	return refusals, err
}

// prepare builds records side by side. One that is refused does not stop the others.
func (w *Worker) prepare(ctx context.Context, log *streams.Log, order streams.Order, drafts []draft) ([]streams.Change, []error, error) {
	// Looking up each document is a quarter of the work where nothing is embedded. If the first is new the
	// rest probably are too, and the commit finds out if they are not.
	first, err := log.Latest(ctx, drafts[0].id)
	if err != nil {
		return nil, nil, err
	}
	changes, refusals := make([]streams.Change, len(drafts)), make([]error, len(drafts))
	changes[0].Previous = first
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(w.config.BatchSize)
	for i, d := range drafts {
		group.Go(func() (err error) {
			defer w.survive(&err)
			c := &changes[i]
			if i > 0 && (d.embeds || first.Record != nil) {
				c.Previous, err = log.Latest(ctx, d.id)
			}
			if err != nil || c.Previous.Supersedes(order) {
				return err
			}
			if c.Record, err = d.build(ctx, c.Previous.Record); api.CodeOf(err) == api.BadRequest {
				c.Record, refusals[i], err = nil, err, nil
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(changes, func(c streams.Change) bool { return c.Record == nil }), refusals, err
}
