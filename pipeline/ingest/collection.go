package ingest

import (
	"cmp"
	"context"
	"fmt"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/analyzer"
)

// Collection returns the settings that a new collection with this model gets.
func (c Config) Collection(name string, model *embedder.Model) (streams.Collection, error) {
	made := streams.Collection{
		Name: name, Model: model.Identity(), Language: c.Language,
		Chunking: chunker.Config{Size: model.MaxTokens(), Overlap: c.ChunkOverlap},
	}
	if c.ChunkSize != nil {
		made.Chunking.Size = *c.ChunkSize
	}
	if model.Embeds() && made.Chunking.Size > model.MaxTokens() {
		return made, fmt.Errorf("chunk size is %d, but %s reads only %d tokens", made.Chunking.Size, made.Model.Name, model.MaxTokens())
	}
	_, err := analyzer.For(c.Language)
	return made, cmp.Or(err, made.Chunking.Validate())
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
	collection, err := w.config.Collection(name, model)
	if err != nil {
		return collection, err
	}
	return w.streams.Create(ctx, collection)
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
