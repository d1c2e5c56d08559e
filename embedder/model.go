// Package embedder turns text into vectors with any langchaingo Embedder, and
// adds what a retrieval system needs around it: prefixes, checks on every
// vector, a cache for queries, and an identity that keeps models apart.
package embedder

import (
	"context"
	"fmt"
	"io"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tmc/langchaingo/embeddings"
)

const cachedQueries = 4096

// A Tokenizer counts a model's own tokens.
type Tokenizer interface {
	// CountTokens returns the tokens in text, without the special ones that the model adds.
	CountTokens(text string) int
	// MaxTokens returns how many such tokens the model reads.
	MaxTokens() int
}

// A Model is an embedder with its identity. It is safe for concurrent use.
type Model struct {
	identity  Identity
	backend   embeddings.Embedder // nil if the collection has no model
	tokenizer Tokenizer
	queries   *lru.Cache[string, []float32]
}

// New wraps a backend, which must not add the identity's prefixes itself. If it
// is also a [Tokenizer], chunks are measured by it and none exceeds its limit.
func New(identity Identity, backend embeddings.Embedder) *Model {
	m := &Model{identity: identity, backend: backend, tokenizer: estimator{}}
	if tokenizer, ok := backend.(Tokenizer); ok {
		m.tokenizer = tokenizer
	}
	m.queries, _ = lru.New[string, []float32](cachedQueries) // fails only for a size below 1
	return m
}

// None returns the model of a keyword-only collection.
func None() *Model { return New(Identity{Name: NoneName}, nil) }

// Supplied returns the model of a collection whose clients bring every vector themselves.
func Supplied(dimensions int) *Model {
	return New(Identity{Name: fmt.Sprint(SuppliedPrefix, dimensions), Dimensions: dimensions}, nil)
}

// Identity says which vectors this model's may be compared with.
func (m *Model) Identity() Identity { return m.identity }

// Embeds reports whether the model can turn text into vectors.
func (m *Model) Embeds() bool { return m.backend != nil }

// CountTokens implements [Tokenizer].
func (m *Model) CountTokens(text string) int { return m.tokenizer.CountTokens(text) }

// MaxTokens returns the room that the document prefix leaves for a text.
func (m *Model) MaxTokens() int {
	return m.tokenizer.MaxTokens() - m.CountTokens(m.identity.DocumentPrefix)
}

// Coverage returns the share of a text's words that the model knows. It is 1 unless the backend has a Coverage method.
func (m *Model) Coverage(text string) float64 {
	if vocabulary, ok := m.backend.(interface{ Coverage(text string) float64 }); ok {
		return vocabulary.Coverage(text)
	}
	return 1
}

// EmbedDocuments returns a unit vector for each text, or an error and none.
func (m *Model) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		inputs[i] = m.identity.DocumentPrefix + text
	}
	vectors, err := m.backend.EmbedDocuments(ctx, inputs)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("the embedder returned %d vectors for %d texts", len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, vector := range vectors {
		if units[i], err = m.identity.Unit(vector); err != nil {
			return nil, Reject(fmt.Errorf("the embedder's vector for %.60q %w", texts[i], err))
		}
	}
	return units, nil
}

// Remembers reports whether a query's vector is in the cache.
func (m *Model) Remembers(query string) bool { return m.queries.Contains(query) }

// EmbedQuery returns a unit vector, which the caller must not change.
func (m *Model) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	if vector, found := m.queries.Get(text); found {
		return vector, nil
	}
	vector, err := m.backend.EmbedQuery(ctx, m.identity.QueryPrefix+text)
	if err != nil {
		return nil, err
	}
	if vector, err = m.identity.Unit(vector); err != nil {
		return nil, fmt.Errorf("the embedder's vector %w", err)
	}
	m.queries.Add(text, vector)
	return vector, nil
}

// Close frees the backend, if it holds anything.
func (m *Model) Close() error {
	if closer, ok := m.backend.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
