// Package remote reranks through a server with Cohere's API, which Jina, Voyage,
// vLLM and llama.cpp follow too, or with that of Text Embeddings Inference.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/internal/endpoint"
	"github.com/braid/braid/reranker"
)

const (
	cohere, tei = "cohere:", "tei:"
	// CohereURL is the address of Cohere's own service.
	CohereURL = "https://api.cohere.com/v2/rerank"
	// longestPassage, in bytes, is below the 4,096 tokens at which Cohere cuts a passage without a word.
	longestPassage = 4000
)

// Config names a remote reranker.
type Config struct {
	// Model is cohere:NAME or tei:NAME.
	Model string
	// URL is that of the rerank route for Cohere's API, and that of the server for TEI.
	URL, Key string
}

// IsRemote reports whether a model's name is one for this package.
func IsRemote(model string) bool {
	return strings.HasPrefix(model, cohere) || strings.HasPrefix(model, tei)
}

type client struct {
	name     string
	endpoint endpoint.Endpoint
	batch    int
}

// New returns the reranker. It does not call the server.
func New(config Config) (reranker.Reranker, error) {
	c := &client{name: config.Model, endpoint: endpoint.Endpoint{URL: config.URL, Key: config.Key}, batch: 32}
	if strings.HasPrefix(c.name, cohere) {
		c.endpoint.URL, c.batch = cmp.Or(config.URL, CohereURL), 1000
	}
	if err := c.endpoint.Validate(); err != nil {
		return nil, fmt.Errorf("reranker %s: %w", c.name, err)
	}
	return c, nil
}

func (c *client) Name() string { return c.name }

func (c *client) Rerank(ctx context.Context, query string, passages []string) (reranker.Result, error) {
	scores, err := c.score(ctx, query, passages, longestPassage)
	for longest := longestPassage / 2; isTooLong(err) && longest >= endpoint.ShortText; longest /= 2 {
		scores, err = c.score(ctx, query, passages, longest)
	}
	return reranker.Result{Scores: scores}, err
}

func isTooLong(err error) bool {
	refusal, ok := errors.AsType[*endpoint.Refusal](err)
	return ok && refusal.IsTooLong()
}

// score gives each passage the score of its best part, where no part is longer than so many bytes.
func (c *client) score(ctx context.Context, query string, passages []string, longest int) ([]float64, error) {
	var parts []string
	var owners []int
	var add func(owner int, text string)
	add = func(owner int, text string) {
		if len(text) <= longest {
			parts, owners = append(parts, text), append(owners, owner)
			return
		}
		for _, half := range endpoint.Halves(text) {
			add(owner, half)
		}
	}
	for i, passage := range passages {
		add(i, passage)
	}
	partScores := make([]float64, len(parts))
	var group errgroup.Group // one part that is too long must not cut short the wait that another was told of
	group.SetLimit(4)
	for from := 0; from < len(parts); from += c.batch {
		group.Go(func() error {
			scores, err := c.patiently(ctx, query, parts[from:min(from+c.batch, len(parts))])
			copy(partScores[from:], scores)
			return err
		})
	}
	err, scores := group.Wait(), slices.Repeat([]float64{math.Inf(-1)}, len(passages))
	for i, owner := range owners {
		scores[owner] = max(scores[owner], partScores[i])
	}
	return scores, err
}

// patiently waits as long as a busy server asks, if the query has that much time.
func (c *client) patiently(ctx context.Context, query string, texts []string) ([]float64, error) {
	for {
		scores, err := c.request(ctx, query, texts)
		refusal, _ := errors.AsType[*endpoint.Refusal](err)
		deadline, limited := ctx.Deadline()
		if refusal == nil || refusal.RetryAfter == 0 || limited && time.Until(deadline) < refusal.RetryAfter {
			return scores, err
		}
		select {
		case <-time.After(refusal.RetryAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *client) request(ctx context.Context, query string, texts []string) (_ []float64, err error) {
	type item struct {
		Index     *int     `json:"index"`
		Relevance *float64 `json:"relevance_score"`
		Score     *float64 `json:"score"`
	}
	var reply struct {
		Results []item `json:"results"`
		Data    []item `json:"data"` // Voyage's name for them
	}
	if model, ok := strings.CutPrefix(c.name, cohere); ok {
		err = c.endpoint.Call(ctx, "", map[string]any{"model": model, "query": query, "documents": texts}, &reply)
	} else {
		err = c.endpoint.Call(ctx, "/rerank", map[string]any{"query": query, "texts": texts, "truncate": false}, &reply.Results)
	}
	if err != nil {
		return nil, err
	}
	return endpoint.Place(append(reply.Results, reply.Data...), len(texts), func(i item) (*int, float64) {
		if score := cmp.Or(i.Relevance, i.Score); score != nil {
			return i.Index, *score
		}
		return nil, 0
	})
}
