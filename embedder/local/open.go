// Package local runs sentence-transformers models of the BERT family in this
// process, on ONNX Runtime.
package local

import (
	"cmp"
	"context"
	"fmt"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/hub"
)

// DefaultModel is the model that braid uses unless told otherwise.
const DefaultModel = "sentence-transformers/all-MiniLM-L6-v2"

// DefaultRevision is the commit of DefaultModel that braid uses.
const DefaultRevision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

// The precisions that a model runs in.
const (
	Int8    = bert.Int8
	Float32 = bert.Float32
)

// Config chooses a model. The zero Config is the default model in int8.
type Config struct {
	// Model is a folder, or a name on the Hugging Face Hub with an optional @revision.
	Model string
	// Precision is Int8 or Float32.
	Precision string
	// QueryPrefix and DocumentPrefix replace the model's own.
	QueryPrefix, DocumentPrefix *string
	// Runtime is the path of ONNX Runtime's shared library. By default it is
	// looked for beside the executable, and else downloaded once.
	Runtime string
	// Progress is told when a download starts. It returns a function to call
	// with the bytes done so far, and one to call at the end.
	Progress func(file string, done, total int64) (advance func(done int64), finish func())
}

// Open loads a model, after downloading whatever is not in the cache.
func Open(ctx context.Context, config Config) (*embedder.Model, error) {
	e, identity, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(config.Model, DefaultModel), err)
	}
	return embedder.New(identity, e), nil
}

// Locate returns a model's name and revision.
func Locate(model string) (name, revision string) {
	if (embedder.Identity{Name: model}).NeedsNoModel() {
		return model, ""
	}
	name, revision = hub.Locate(cmp.Or(model, DefaultModel))
	if name == DefaultModel {
		revision = cmp.Or(revision, DefaultRevision)
	}
	return name, revision
}

func open(ctx context.Context, config Config) (*backend, embedder.Identity, error) {
	name, revision := Locate(config.Model)
	id := embedder.Identity{Name: name, Precision: cmp.Or(config.Precision, Int8)}
	repo, err := hub.Open(ctx, name, revision, config.Progress)
	if err != nil {
		return nil, id, err
	}
	card, err := readCard(ctx, repo, name)
	if err != nil {
		return nil, id, err
	}
	if id.Revision, err = bert.Revision(ctx, repo); err != nil {
		return nil, id, err
	}
	id.Dimensions, id.Pooling = card.bert.Hidden, card.pooling
	id.QueryPrefix = *cmp.Or(config.QueryPrefix, &card.queryPrefix)
	id.DocumentPrefix = *cmp.Or(config.DocumentPrefix, &card.documentPrefix)

	model, err := bert.Load(ctx, repo, card.bert, bert.Options{Precision: id.Precision, Runtime: config.Runtime, Progress: config.Progress})
	return &backend{card: card, model: model, documents: cores.Background(), queries: cores.NewQueue()}, id, err
}
