package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

func (w *Worker) delete(ctx context.Context, write streams.Write) error {
	id, err := api.DecodeDelete(write.Body)
	if err != nil {
		return hopeless{id, err}
	}
	if nothing, err := w.neverWritten(ctx, write.Collection, write.Place.Sequence); nothing || err != nil {
		return err
	}
	log, err := w.target(ctx, write.Collection)
	if err != nil {
		return blame(id, err)
	}
	// Even an unknown id gets a tombstone: its put may still be on the way.
	return w.commit(ctx, log, id, write.Order, func(*streams.Record) (*streams.Record, error) {
		return &streams.Record{ID: id, Order: write.Order, Deleted: true}, nil
	})
}

func (w *Worker) put(ctx context.Context, write streams.Write, body []byte) error {
	log, err := w.target(ctx, write.Collection)
	if err != nil {
		return blame(write.HeaderID, err)
	}
	documents, err := readDocuments(write, body)
	if err != nil {
		return err
	}
	b, err := w.newBuilder(ctx, log.Collection)
	if err != nil {
		return err
	}
	store := func(ctx context.Context, doc api.Document) error {
		return w.commit(ctx, log, doc.ID, write.Order, func(previous *streams.Record) (*streams.Record, error) {
			return b.build(ctx, doc, write.Order, previous)
		})
	}
	if len(documents) == 1 {
		return blame(documents[0].ID, store(ctx, documents[0]))
	}
	return w.storeEach(ctx, documents, store)
}

// readDocuments reads a whole put before any of it is stored. Where it names an id twice, the last wins.
func readDocuments(write streams.Write, body []byte) ([]api.Document, error) {
	var documents []api.Document
	var failure error
	var failedID string
	places, seen := map[string]int{}, 0
	for doc, err := range write.Documents(bytes.NewReader(body)) {
		if seen++; err != nil && failure == nil {
			failure, failedID = err, doc.ID
		}
		if at, repeated := places[doc.ID]; repeated {
			documents[at] = doc
		} else {
			places[doc.ID], documents = len(documents), append(documents, doc)
		}
	}
	switch {
	case failure != nil && seen > 1:
		return nil, hopeless{"", fmt.Errorf("%w; none of the put's %d documents was stored", failure, seen)}
	case failure != nil:
		return nil, hopeless{failedID, failure}
	case seen == 0:
		return nil, hopeless{write.HeaderID, api.BadRequestf("the body holds no document")}
	}
	return documents, nil
}

// storeEach stores the documents of one put. One that is refused does not stop the others.
func (w *Worker) storeEach(ctx context.Context, documents []api.Document, store func(context.Context, api.Document) error) error {
	refusals := make([]error, len(documents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(w.config.Concurrency)
	for i, doc := range documents {
		group.Go(func() error {
			ctx, span := w.tracer.Step(ctx, "document")
			err := store(ctx, doc)
			span.Finish(err)
			if api.CodeOf(err) == api.BadRequest {
				refusals[i], err = fmt.Errorf("document %s: %w", api.Quote(doc.ID), err), nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if refused := errors.Join(refusals...); refused != nil {
		return hopeless{"", fmt.Errorf("the other documents were stored, but not these:\n%w", refused)}
	}
	return nil
}

// commit builds a record from the one before it and commits it, unless a later write has won.
// Even an unchanged document commits: otherwise, of the writes A, B, A, a slow B could win.
func (w *Worker) commit(ctx context.Context, log *streams.Log, id string, order streams.Order,
	build func(previous *streams.Record) (*streams.Record, error),
) error {
	trace.SpanFromContext(ctx).SetAttributes(attribute.String("braid.document", id))
	previous, err := log.Latest(ctx, id)
	if err != nil {
		return err
	}
	if !previous.Supersedes(order) {
		record, err := build(previous.Record)
		if err != nil {
			return err
		}
		_, span := w.tracer.Step(ctx, "commit")
		err = log.Commit(ctx, record, previous)
		span.Finish(err)
		if err != nil {
			return err
		}
	}
	return w.clearFailures(ctx, log.Collection.Name, id, order)
}
