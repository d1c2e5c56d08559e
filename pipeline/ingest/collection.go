package ingest

import (
	"context"
	"fmt"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline/streams"
)

// Chunking returns the chunk settings that a new collection with this model gets.
func (c Config) Chunking(model *embedder.Model) (chunker.Config, error) {
	chunking := chunker.Config{Size: model.MaxTokens(), Overlap: c.ChunkOverlap}
	if c.ChunkSize != nil {
		chunking.Size = *c.ChunkSize
	}
	if model.Embeds() && chunking.Size > model.MaxTokens() {
		return chunking, fmt.Errorf("chunk size is %d, but %s reads only %d tokens", chunking.Size, model.Identity().Name, model.MaxTokens())
	}
	return chunking, chunking.Validate()
}

// admit checks that this worker can serve a collection's puts, so that it takes none from one that can.
func (w *Worker) admit(ctx context.Context, name string) error {
	w.targets.Delete(name)
	log, err := w.target(ctx, name)
	if err == nil {
		_, err = w.models.For(ctx, log.Collection.Model)
	}
	return err
}

// target returns a collection's log, and creates the collection if it is new.
func (w *Worker) target(ctx context.Context, name string) (*streams.Log, error) {
	if log, found := w.targets.Load(name); found {
		return log.(*streams.Log), nil
	}
	collection, err := w.streams.Collection(ctx, name)
	if api.CodeOf(err) == api.NotFound {
		collection, err = w.create(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	log, err := w.streams.Log(ctx, collection)
	if err == nil {
		w.targets.Store(name, log)
	}
	return log, err
}

func (w *Worker) create(ctx context.Context, name string) (streams.Collection, error) {
	model, err := w.models.Default(ctx)
	if err != nil {
		return streams.Collection{}, err
	}
	chunking, err := w.config.Chunking(model)
	if err != nil {
		return streams.Collection{}, err
	}
	return w.streams.Create(ctx, streams.Collection{Name: name, Model: model.Identity(), Chunking: chunking})
}

// neverWritten reports whether a collection neither exists nor has a put waiting from before a sequence.
func (w *Worker) neverWritten(ctx context.Context, name string, sequence uint64) (bool, error) {
	if _, found := w.targets.Load(name); found {
		return false, nil
	}
	// In this order: a put that leaves the inbox has made its collection by then.
	oldest, err := w.streams.Inbox.Oldest(ctx, api.Subject(name, api.OpPut))
	if err != nil || oldest != 0 && oldest < sequence {
		return false, err
	}
	if _, err = w.streams.Collection(ctx, name); api.CodeOf(err) == api.NotFound {
		return true, nil
	}
	return false, err
}
