package local

import (
	"context"
	"fmt"
	"slices"

	"github.com/tmc/langchaingo/embeddings"
	"github.com/tphakala/simd/f32"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/cores"
)

// backend runs one text on each core. That needs no padding, and keeps an int8
// vector independent of the texts that happened to be embedded with it.
type backend struct {
	card  card
	model *bert.Model
	// Queries have their own turns, so that they never queue behind documents.
	documents, queries cores.Queue
}

var (
	_ embeddings.Embedder = (*backend)(nil)
	_ embedder.Tokenizer  = (*backend)(nil)
)

func (b *backend) MaxTokens() int { return b.card.maxLength - 2 }

func (b *backend) CountTokens(text string) int {
	var room [512]int32
	return len(b.model.Tokenizer.Append(room[:0], text))
}

func (b *backend) Coverage(text string) float64 { return b.model.Tokenizer.Coverage(text) }

// EmbedDocuments refuses a text that the model would have to cut.
func (b *backend) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count + 1) // one more waits its turn, so that no core idles between texts
	for i, text := range texts {
		group.Go(func() error {
			ids := b.model.Tokenizer.Append(nil, text)
			if len(ids) > b.MaxTokens() {
				return embedder.Reject(fmt.Errorf("a text has %d tokens, and the model reads %d", len(ids), b.MaxTokens()))
			}
			vectors[i] = make([]float32, b.card.bert.Hidden)
			return b.accumulate(ctx, b.documents, vectors[i], ids)
		})
	}
	return vectors, group.Wait()
}

// EmbedQuery reads a long query in windows and adds them up, so that no word goes unread.
func (b *backend) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vector := make([]float32, b.card.bert.Hidden)
	for ids := b.model.Tokenizer.Append(nil, text); ; {
		window := ids[:min(len(ids), b.MaxTokens())]
		if err := b.accumulate(ctx, b.queries, vector, window); err != nil {
			return nil, err
		}
		if ids = ids[len(window):]; len(ids) == 0 {
			return vector, nil
		}
	}
}

// accumulate adds the pooled states of ids to sum. A sum points the same way as a mean.
func (b *backend) accumulate(ctx context.Context, turns cores.Queue, sum []float32, ids []int32) error {
	first, last := b.model.Tokenizer.Frame()
	framed := slices.Concat([]int32{first}, ids, []int32{last})
	pool := func(states []float32) {
		if b.card.pooling == clsPooling {
			states = states[:len(sum)]
		}
		for state := range slices.Chunk(states, len(sum)) {
			f32.Add(sum, sum, state)
		}
	}
	return turns.Run(ctx, func() error { return b.model.Encode(framed, nil, pool) })
}

// Close waits for the texts that are running, and frees the model.
func (b *backend) Close() error { return b.model.Close() }
