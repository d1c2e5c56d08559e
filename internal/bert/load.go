package bert

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/braid/braid/internal/hub"
	"github.com/braid/braid/internal/onnx"
	"github.com/braid/braid/internal/wordpiece"
)

// The precisions that a model runs in.
const (
	Int8    = "int8"
	Float32 = "float32"
)

const weightsFile, tokenizerFile = "model.safetensors", "tokenizer.json"

// Options say how to run a model.
type Options struct {
	Output    Output
	Precision string
	// Runtime is the path of ONNX Runtime's shared library, if it is not to be found or fetched.
	Runtime  string
	Progress hub.Progress
}

// A Model is an encoder with its tokenizer.
type Model struct {
	*Encoder
	Tokenizer Tokenizer
}

// ReadConfig reads a model's config.json, and refuses a model that would be run wrongly.
func ReadConfig(ctx context.Context, repo *hub.Repo) (config Config, err error) {
	if err = repo.ReadJSON(ctx, "config.json", &config); err == nil {
		err = config.Validate()
	}
	return config, err
}

// Load loads a model, after downloading whatever is not in the cache.
func Load(ctx context.Context, repo *hub.Repo, config Config, options Options) (*Model, error) {
	if options.Precision != Int8 && options.Precision != Float32 {
		return nil, fmt.Errorf("precision %q is neither %s nor %s", options.Precision, Int8, Float32)
	}
	vocabulary, err := repo.ReadFile(ctx, tokenizerFile)
	if err != nil {
		return nil, err
	}
	m := &Model{}
	if m.Tokenizer, err = ParseTokenizer(vocabulary); err != nil {
		return nil, err
	}
	if _, pairs := m.Tokenizer.(*wordpiece.Tokenizer); !pairs && options.Output == Relevance {
		return nil, errors.New("braid runs cross-encoders with a WordPiece tokenizer")
	}
	weights, err := repo.Path(ctx, weightsFile)
	if err != nil {
		return nil, err
	}
	if err := onnx.Load(ctx, options.Runtime, options.Progress); err != nil {
		return nil, err
	}
	m.Encoder, err = open(config, weights, options)
	return m, err
}

// Revision returns a model's commit. For a folder it is a digest, so that new weights there are noticed.
func Revision(ctx context.Context, repo *hub.Repo) (string, error) {
	if repo.Commit() != "" {
		return repo.Commit(), nil
	}
	sum := sha256.New()
	for _, name := range []string{tokenizerFile, weightsFile} {
		path, err := repo.Path(ctx, name)
		if err != nil {
			return "", err
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if _, err := io.Copy(sum, file); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
