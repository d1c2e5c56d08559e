// Package embeddertest has an embedder for tests that need to place vectors, count calls or inject faults.
package embeddertest

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/braid/braid/embedder"
)

// A Fake embeds a text as the sum of a fixed random vector for each of its words.
// A word is a token. It is safe for concurrent use.
type Fake struct {
	Dimensions, Limit int

	mu     sync.Mutex
	seen   []string
	placed map[string][]float32
	hook   Hook
}

// A Hook runs before each call, which fails if it does.
type Hook func(ctx context.Context, texts []string) error

// New returns a Fake of 32 dimensions that reads 64 tokens.
func New() *Fake { return &Fake{Dimensions: 32, Limit: 64, placed: map[string][]float32{}} }

// Model wraps the Fake, under a name.
func (f *Fake) Model(name string) *embedder.Model {
	return embedder.New(embedder.Identity{Name: name, Dimensions: f.Dimensions}, f)
}

// Before sets the hook. Nil removes it.
func (f *Fake) Before(hook Hook) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// Place gives a text a vector that starts with these numbers and goes on with zeros.
func (f *Fake) Place(text string, start ...float32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.placed[text] = append(start, make([]float32, f.Dimensions-len(start))...)
}

// Take returns the texts that were embedded since the last Take.
func (f *Fake) Take() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := f.seen
	f.seen = nil
	return seen
}

// Vector returns a text's vector, without counting as a call.
func (f *Fake) Vector(text string) []float32 {
	f.mu.Lock()
	vector, placed := f.placed[text]
	f.mu.Unlock()
	if placed {
		return slices.Clone(vector)
	}
	vector = make([]float32, f.Dimensions)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		hash := fnv.New64a()
		hash.Write([]byte(word))
		random := rand.New(rand.NewPCG(hash.Sum64(), 0))
		for i := range vector {
			vector[i] += float32(random.NormFloat64())
		}
	}
	return vector
}

// EmbedDocuments implements langchaingo's Embedder.
func (f *Fake) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	f.mu.Lock()
	hook := f.hook
	f.mu.Unlock()
	if hook != nil {
		if err := hook(ctx, texts); err != nil {
			return nil, err
		}
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = f.Vector(text)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen = append(f.seen, texts...)
	return vectors, nil
}

// EmbedQuery implements langchaingo's Embedder.
func (f *Fake) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := f.EmbedDocuments(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// CountTokens implements [embedder.Tokenizer].
func (f *Fake) CountTokens(text string) int { return len(strings.Fields(text)) }

// MaxTokens implements [embedder.Tokenizer].
func (f *Fake) MaxTokens() int { return f.Limit }
