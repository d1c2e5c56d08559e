package ingest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

const redeliveryDelay = time.Second

// A hopeless error is one that no retry can cure.
type hopeless struct {
	id string // of the document, if the write names exactly one
	error
}

func (h hopeless) Unwrap() error { return h.error }

// handle processes one delivery, and is the one place that chooses its acknowledgement.
func (w *Worker) handle(msg jetstream.Msg, epoch int64) {
	place, err := msg.Metadata()
	if err != nil {
		w.log.Error("a delivery has no sequence", "error", err)
		return
	}
	write := streams.NewWrite(msg.Subject(), msg.Headers(), msg.Data(), streams.Order{Epoch: epoch, Sequence: place.Sequence.Stream})
	ctx, span := w.tracer.Receive(w.work, string(write.Operation), trace.SpanKindConsumer, msg.Subject(), msg.Headers())
	span.SetAttributes(attribute.Int64("braid.sequence", int64(write.Place.Sequence)))

	stop := streams.KeepAlive(w.config.AckWait, msg)
	upload, err := w.apply(ctx, write)
	span.Finish(err)
	w.count(write, err)
	if cause, ok := errors.AsType[hopeless](err); ok {
		if ids := write.IDs(); cause.id == "" && len(ids) == 1 {
			cause.id = ids[0]
		}
		upload, err = nil, w.fail(ctx, write, cause) // the upload is the failure's body, and stays
	}
	stop()

	switch {
	case err == nil && upload != nil:
		// The object may go only once no redelivery can need it.
		if err = msg.DoubleAck(ctx); err == nil {
			err = upload.Remove(ctx)
		}
	case err == nil:
		err = msg.Ack()
	case w.work.Err() != nil:
		err = msg.Nak()
	default:
		w.targets.Delete(write.Collection) // it may have been dropped
		err = errors.Join(err, msg.NakWithDelay(redeliveryDelay))
	}
	if err != nil && w.work.Err() == nil {
		w.log.Warn("a write will be tried again", "collection", write.Collection, "sequence", write.Place.Sequence, "error", err)
	}
}

func (w *Worker) count(write streams.Write, err error) {
	collection, outcome := "", "ok"
	if _, exists := w.targets.Load(write.Collection); exists {
		collection = write.Collection
	}
	if _, given := errors.AsType[hopeless](err); given {
		outcome = "failed"
	} else if err != nil {
		outcome = "retried"
	}
	w.metrics.Wrote(collection, write.Operation, outcome)
}

// apply carries out a write, and returns its upload if it had one.
func (w *Worker) apply(ctx context.Context, write streams.Write) (upload *streams.Upload, err error) {
	defer w.survive(&err)
	switch {
	case write.Operation == api.OpDelete:
		return nil, w.delete(ctx, write)
	case write.Object == "":
		return nil, w.put(ctx, write, write.Body)
	}
	if upload, err = w.streams.Upload(ctx, write); err != nil {
		return nil, blame(write.HeaderID, err)
	}
	if err := w.uploads.Acquire(ctx, upload.Size); err != nil {
		return nil, err
	}
	defer w.uploads.Release(upload.Size)
	body, err := upload.Read(ctx)
	if err != nil {
		return nil, blame(write.HeaderID, err)
	}
	return upload, w.put(ctx, write, body)
}

// survive turns a panic into a hopeless error. A document that crashed each worker in turn would stop them all for good.
func (w *Worker) survive(err *error) {
	if cause := recover(); cause != nil {
		w.log.Error("a write caused a panic", "cause", cause, "stack", string(debug.Stack()))
		*err = hopeless{"", fmt.Errorf("internal error: %v", cause)}
	}
}

// blame marks an error as hopeless if the input is at fault.
func blame(id string, err error) error {
	if api.CodeOf(err) == api.BadRequest {
		return hopeless{id, err}
	}
	return err
}

// fail lists a write as failed.
func (w *Worker) fail(ctx context.Context, write streams.Write, cause hopeless) error {
	// A second delivery of a write that has been committed finds its upload gone.
	if waiting, err := w.streams.Inbox.Holds(ctx, write.Collection, write.Place.Sequence); err != nil || !waiting {
		return err
	}
	if err := w.streams.Failures.Add(ctx, write, cause.id, cause); err != nil {
		return err
	}
	w.log.Info("a write failed", "collection", write.Collection, "sequence", write.Place.Sequence, "id", cause.id, "reason", cause)
	log, found := w.targets.Load(write.Collection)
	if !found || cause.id == "" {
		return nil
	}
	// A later write may have committed before the failure was there for it to clear.
	latest, err := log.(*streams.Log).Latest(ctx, cause.id)
	if latest.Record == nil {
		return err
	}
	return w.clearFailures(ctx, write.Collection, cause.id, latest.Order)
}

// clearFailures forgets the failed writes to a document that a committed one has made moot.
func (w *Worker) clearFailures(ctx context.Context, collection, id string, committed streams.Order) error {
	for failure, err := range w.streams.Failures.OfDocument(ctx, collection, id) {
		if err != nil {
			return err
		}
		if committed.Before(failure.Write.Order) {
			continue
		}
		if err := w.streams.Failures.Remove(ctx, failure); err != nil {
			return err
		}
		// A write of the same order is this one again, and removes the upload itself.
		if failure.Write.Object == "" || failure.Write.Order == committed {
			continue
		}
		if upload, _ := w.streams.Upload(ctx, failure.Write); upload != nil && upload.Older(failure.Time) {
			_ = upload.Remove(ctx) // at worst it takes up room
		}
	}
	return nil
}
