// Package local runs sentence-transformers models of the BERT family in this
// process, on ONNX Runtime.
package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/hub"
	"github.com/braid/braid/internal/onnx"
	"github.com/braid/braid/internal/wordpiece"
)

// DefaultModel is the model that braid uses unless told otherwise.
const DefaultModel = "sentence-transformers/all-MiniLM-L6-v2"

// DefaultRevision is the commit of DefaultModel that braid uses.
const DefaultRevision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

// The precisions that a model runs in.
const (
	Int8    = "int8"
	Float32 = "float32"
)

const weightsFile, tokenizerFile = "model.safetensors", "tokenizer.json"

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
	Log      *slog.Logger
}

// Open loads a model, after downloading whatever is not in the cache.
func Open(ctx context.Context, config Config) (*embedder.Model, error) {
	e, identity, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(config.Model, DefaultModel), err)
	}
	return embedder.New(identity, e), nil
}

// locate splits a model's name from its revision, and makes a folder's path absolute.
func locate(model string) (name, revision string) {
	if (embedder.Identity{Name: model}).NeedsNoModel() {
		return model, ""
	}
	if info, err := os.Stat(model); err == nil && info.IsDir() {
		if folder, err := filepath.Abs(model); err == nil {
			return folder, ""
		}
	}
	name, revision, _ = strings.Cut(cmp.Or(model, DefaultModel), "@")
	if name == DefaultModel {
		revision = cmp.Or(revision, DefaultRevision)
	}
	return name, revision
}

func open(ctx context.Context, config Config) (*backend, embedder.Identity, error) {
	name, revision := locate(config.Model)
	id := embedder.Identity{Name: name, Precision: cmp.Or(config.Precision, Int8)}
	if id.Precision != Int8 && id.Precision != Float32 {
		return nil, id, fmt.Errorf("precision %q is neither %s nor %s", id.Precision, Int8, Float32)
	}
	repo, err := hub.Open(ctx, name, revision, config.Progress)
	if err != nil {
		return nil, id, err
	}
	card, err := readCard(ctx, repo, name)
	if err != nil {
		return nil, id, err
	}
	vocabulary, err := repo.ReadFile(ctx, tokenizerFile)
	if err != nil {
		return nil, id, err
	}
	tokenizer, err := wordpiece.Parse(vocabulary)
	if err != nil {
		return nil, id, err
	}
	weights, err := repo.Path(ctx, weightsFile)
	if err != nil {
		return nil, id, err
	}
	if id.Revision = repo.Commit(); id.Revision == "" {
		if id.Revision, err = digest(vocabulary, weights); err != nil {
			return nil, id, err
		}
	}
	id.Dimensions, id.Pooling = card.bert.Hidden, card.pooling
	id.QueryPrefix = *cmp.Or(config.QueryPrefix, &card.queryPrefix)
	id.DocumentPrefix = *cmp.Or(config.DocumentPrefix, &card.documentPrefix)

	if err := onnx.Load(ctx, config.Runtime, cmp.Or(config.Log, slog.Default())); err != nil {
		return nil, id, err
	}
	encoder, err := bert.Open(card.bert, weights, id.Precision == Int8)
	if err != nil {
		return nil, id, err
	}
	return newBackend(card, tokenizer, encoder), id, nil
}

// digest stands in for the revision of a model in a folder, so that new weights there are noticed.
func digest(vocabulary []byte, weights string) (string, error) {
	file, err := os.Open(weights)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	sum.Write(vocabulary)
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
