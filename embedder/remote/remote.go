// Package remote embeds through a server: an OpenAI-compatible one, Ollama, or Text Embeddings Inference.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/endpoint"
)

// The providers. A remote model's name is its provider, a colon, and the name that the server knows it by.
const (
	OpenAI = "openai"
	Ollama = "ollama"
	TEI    = "tei"
)

const (
	requestTimeout = 5 * time.Minute
	// checkInterval is how soon a server that has changed its model under the same name is noticed.
	checkInterval = time.Minute
)

// A Server is a provider's address, and its key if it needs one. For OpenAI the URL ends before /embeddings.
type Server struct{ URL, Key string }

// Provider returns that of a model's name, or "" if it is not a remote one.
func Provider(name string) string {
	prefix, _, _ := strings.Cut(name, ":")
	if _, known := providers[prefix]; !known || prefix == name {
		return ""
	}
	return prefix
}

// Open returns the model with an identity. If that has only a name and prefixes, Open asks the server for the rest.
func Open(ctx context.Context, server Server, id embedder.Identity) (*embedder.Model, error) {
	b, err := open(ctx, server, &id)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", id.Name, err)
	}
	return embedder.New(id, b), nil
}

func open(ctx context.Context, server Server, id *embedder.Identity) (*backend, error) {
	kind, model, _ := strings.Cut(id.Name, ":")
	b := &backend{provider: providers[kind], endpoint: endpoint.Endpoint(server), model: model, revision: id.Revision}
	b.queue.send, b.queue.size = b.embedEach, func() int { return cmp.Or(int(b.batchLimit.Load()), b.batch) }
	switch {
	case Provider(id.Name) == "" || model == "":
		return nil, errors.New("a remote model is named as in openai:MODEL, ollama:MODEL or tei:MODEL")
	case server.URL == "":
		return nil, fmt.Errorf("no server is set for it; give --%s-url", kind)
	}
	if err := b.endpoint.Validate(); err != nil || id.Dimensions > 0 {
		return b, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	about, err := b.describe(ctx, b.endpoint, model)
	if b.revision = about.revision; err != nil {
		return nil, err
	}
	vector, err := b.EmbedQuery(ctx, "probe")
	if id.Revision, id.Dimensions = b.revision, len(vector); err == nil && len(vector) == 0 {
		err = errors.New("the server returned an empty vector")
	}
	return b, err
}

type backend struct {
	provider
	endpoint        endpoint.Endpoint
	model, revision string
	queue           queue

	batchLimit atomic.Int64
	// In Unix nanoseconds: when the server's model was last found right, and until when it has asked to be left alone.
	checked, busyUntil atomic.Int64
}

// EmbedDocuments shares requests with other callers.
func (b *backend) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	if err := b.checkModel(ctx); err != nil {
		return nil, err
	}
	return b.queue.embed(ctx, texts)
}

// EmbedQuery has a request of its own, so that it waits behind no document.
func (b *backend) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	if err := b.checkModel(ctx); err != nil {
		return nil, err
	}
	r := b.embedEach(ctx, []string{text})[0]
	return r.vector, r.err
}

func (b *backend) checkModel(ctx context.Context) error {
	if time.Since(time.Unix(0, b.checked.Load())) < checkInterval {
		return nil
	}
	about, err := b.describe(ctx, b.endpoint, b.model)
	if err == nil && about.revision != b.revision {
		err = fmt.Errorf("the server now has revision %q of %s, and the collection was built with %q", about.revision, b.model, b.revision)
	}
	if err == nil {
		b.batchLimit.Store(int64(about.batch))
		b.checked.Store(time.Now().UnixNano())
	}
	return err
}

// embedEach narrows a refusal down to the texts that caused it. It embeds one that is too long in halves, so that no word goes unread.
func (b *backend) embedEach(ctx context.Context, texts []string) []result {
	vectors, err := b.request(ctx, texts)
	refusal, _ := errors.AsType[*endpoint.Refusal](err)
	switch {
	case refusal == nil || !refusal.BlamesInput():
	case len(texts) > 1:
		return append(b.embedEach(ctx, texts[:len(texts)/2]), b.embedEach(ctx, texts[len(texts)/2:])...)
	case refusal.IsTooLong() && len(texts[0]) > endpoint.ShortText:
		return []result{meanOf(b.embedEach(ctx, endpoint.Halves(texts[0])))}
	default:
		err = embedder.Reject(err)
	}
	results := make([]result, len(texts))
	for i := range results {
		if results[i].err = err; err == nil {
			results[i].vector = vectors[i]
		}
	}
	return results
}

func meanOf(halves []result) result {
	a, b := halves[0], halves[1]
	if a.err = cmp.Or(a.err, b.err); a.err == nil && len(a.vector) == len(b.vector) {
		f32.Add(a.vector, a.vector, b.vector)
	} else if a.err == nil {
		a.err = errors.New("the server returned vectors of different sizes")
	}
	return a
}

func (b *backend) request(ctx context.Context, texts []string) ([][]float32, error) {
	if wait := time.Until(time.Unix(0, b.busyUntil.Load())); wait > 0 {
		return nil, &embedder.BusyError{RetryAfter: wait}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	vectors, err := b.embed(ctx, b.endpoint, b.model, texts)
	if refusal, ok := errors.AsType[*endpoint.Refusal](err); ok && refusal.IsBusy() {
		b.busyUntil.Store(time.Now().Add(refusal.RetryAfter).UnixNano())
		return nil, &embedder.BusyError{RetryAfter: refusal.RetryAfter}
	}
	if err == nil && len(vectors) != len(texts) {
		err = fmt.Errorf("the server returned %d vectors for %d texts", len(vectors), len(texts))
	}
	return vectors, err
}
