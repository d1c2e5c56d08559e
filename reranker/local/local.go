// Package local runs cross-encoders of the BERT family in this process, on ONNX Runtime.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/hub"
	"github.com/braid/braid/reranker"
)

// The model that braid reranks with unless told otherwise, and its commit.
const (
	DefaultModel    = "cross-encoder/ms-marco-MiniLM-L6-v2"
	DefaultRevision = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
)

// Config chooses a model. The zero Config is the default model in int8.
type Config struct {
	// Model is a folder, or a name on the Hugging Face Hub with an optional @revision.
	Model string
	// Precision is int8 or float32.
	Precision string
	// Runtime is the path of ONNX Runtime's shared library. By default it is found or downloaded.
	Runtime string
	// Progress is told when a download starts. It returns a function to call
	// with the bytes done so far, and one to call at the end.
	Progress func(file string, done, total int64) (advance func(done int64), finish func())
}

// A CrossEncoder is a [reranker.Reranker] whose scores are those of sentence-transformers.
type CrossEncoder struct {
	name    string
	model   *bert.Model
	turns   cores.Queue
	room    int // for a query and a passage together, in tokens
	sigmoid bool
}

var _ reranker.Reranker = (*CrossEncoder)(nil)

// Open loads a model, after downloading whatever is not in the cache.
func Open(ctx context.Context, config Config) (*CrossEncoder, error) {
	name, revision := hub.Locate(cmp.Or(config.Model, DefaultModel))
	if name == DefaultModel {
		revision = cmp.Or(revision, DefaultRevision)
	}
	c := &CrossEncoder{name: name, turns: cores.NewQueue()}
	repo, err := hub.Open(ctx, name, revision, config.Progress)
	if err == nil {
		err = c.load(ctx, repo, config)
	}
	if err != nil {
		return nil, fmt.Errorf("reranker %s: %w", name, err)
	}
	return c, nil
}

func (c *CrossEncoder) load(ctx context.Context, repo *hub.Repo, config Config) error {
	const specialTokens = 3
	shape, err := bert.ReadConfig(ctx, repo)
	if err != nil {
		return err
	}
	if c.sigmoid, err = readActivation(ctx, repo); err != nil {
		return err
	}
	c.room = shape.Positions - specialTokens
	c.model, err = bert.Load(ctx, repo, shape, bert.Options{
		Output: bert.Relevance, Precision: cmp.Or(config.Precision, bert.Int8), Runtime: config.Runtime, Progress: config.Progress,
	})
	return err
}

// readActivation reports whether the model's one output goes through a sigmoid, as it does unless its config says otherwise.
func readActivation(ctx context.Context, repo *hub.Repo) (sigmoid bool, err error) {
	var head struct {
		Architectures []string          `json:"architectures"`
		Labels        map[string]string `json:"id2label"`
		Older         string            `json:"sbert_ce_default_activation_function"`
		Newer         struct {
			Activation string `json:"activation_fn"`
		} `json:"sentence_transformers"`
	}
	if err := repo.ReadJSON(ctx, "config.json", &head); err != nil {
		return false, err
	}
	if !slices.Contains(head.Architectures, "BertForSequenceClassification") || len(head.Labels) != 1 {
		return false, errors.New("it is not a cross-encoder: a BertForSequenceClassification with one label")
	}
	switch activation := strings.TrimPrefix(path.Ext(cmp.Or(head.Newer.Activation, head.Older, ".Sigmoid")), "."); activation {
	case "Sigmoid", "Identity":
		return activation == "Sigmoid", nil
	default:
		return false, fmt.Errorf("its activation is %q; braid runs Sigmoid and Identity", activation)
	}
}

// Name implements [reranker.Reranker].
func (c *CrossEncoder) Name() string { return c.name }

// Rerank implements [reranker.Reranker]. It runs one passage on each core.
func (c *CrossEncoder) Rerank(ctx context.Context, query string, passages []string) (reranker.Result, error) {
	asked := c.model.Tokenizer.Append(nil, query)
	scores := make([]float64, len(passages))
	var tokens atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count + 1) // one more waits its turn, so that no core idles
	for i, passage := range passages {
		group.Go(func() (err error) {
			scores[i], err = c.score(ctx, asked, c.model.Tokenizer.Append(nil, passage), &tokens)
			return err
		})
	}
	err := group.Wait()
	return reranker.Result{Scores: scores, Tokens: int(tokens.Load())}, err
}

// score reads a pair that is too long in windows, so that no word goes unread:
// each part of the query takes its best part of the passage, and those are averaged.
func (c *CrossEncoder) score(ctx context.Context, query, passage []int32, tokens *atomic.Int64) (float64, error) {
	opening, closing := c.model.Tokenizer.Frame()
	parts := windows(query, max(c.room/2, c.room-len(passage)))
	mean := 0.0
	for _, asked := range parts {
		best := math.Inf(-1)
		for _, read := range windows(passage, c.room-len(asked)) {
			first, second := slices.Concat([]int32{opening}, asked, []int32{closing}), append(slices.Clone(read), closing)
			tokens.Add(int64(len(first) + len(second)))
			if err := c.turns.Run(ctx, func() error {
				return c.model.Encode(first, second, func(logit []float32) { best = max(best, float64(logit[0])) })
			}); err != nil {
				return 0, err
			}
		}
		mean += best / float64(len(parts))
	}
	if c.sigmoid {
		mean = 1 / (1 + math.Exp(-mean))
	}
	return mean, nil
}

// windows cuts ids into the fewest parts of at most size, all about as long. No ids are one empty part.
func windows(ids []int32, size int) [][]int32 {
	if len(ids) <= size {
		return [][]int32{ids}
	}
	parts := (len(ids) + size - 1) / size
	return slices.Collect(slices.Chunk(ids, (len(ids)+parts-1)/parts))
}

// Close waits for the passages that are being read, and frees the model.
func (c *CrossEncoder) Close() error { return c.model.Close() }
