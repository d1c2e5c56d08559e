package remote

import (
	"context"
	"fmt"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/endpoint"
)

// A provider is one API. langchaingo has clients for two of them, but
// those drop Retry-After and the results' indexes, and let a server cut a text short.
type provider struct {
	// batch is the most texts in a request, unless describe says otherwise.
	batch int
	embed func(ctx context.Context, e endpoint.Endpoint, model string, texts []string) ([][]float32, error)
	// describe checks that the server has the model, as far as the API tells.
	describe func(ctx context.Context, e endpoint.Endpoint, model string) (served, error)
}

type served struct {
	revision string
	batch    int
}

type object = map[string]any

var providers = map[string]provider{
	OpenAI: {128, embedOpenAI, func(context.Context, endpoint.Endpoint, string) (served, error) { return served{}, nil }},
	Ollama: {32, embedOllama, describeOllama},
	TEI:    {32, embedTEI, describeTEI},
}

func embedOpenAI(ctx context.Context, e endpoint.Endpoint, model string, texts []string) ([][]float32, error) {
	type item struct {
		Index     *int          `json:"index"`
		Embedding api.Embedding `json:"embedding"`
	}
	var reply struct {
		Data []item `json:"data"`
	}
	if err := e.Call(ctx, "/embeddings", object{"model": model, "input": texts}, &reply); err != nil {
		return nil, err
	}
	return endpoint.Place(reply.Data, len(texts), func(i item) (*int, []float32) { return i.Index, i.Embedding })
}

func embedOllama(ctx context.Context, e endpoint.Endpoint, model string, texts []string) ([][]float32, error) {
	var reply struct {
		Embeddings [][]float32 `json:"embeddings"`
	}
	err := e.Call(ctx, "/api/embed", object{"model": model, "input": texts, "truncate": false}, &reply)
	return reply.Embeddings, err
}

func describeOllama(ctx context.Context, e endpoint.Endpoint, model string) (served, error) {
	var reply struct {
		Models []struct {
			Name   string `json:"name"`
			Digest string `json:"digest"`
		} `json:"models"`
	}
	if err := e.Call(ctx, "/api/tags", nil, &reply); err != nil {
		return served{}, err
	}
	for _, m := range reply.Models {
		if strings.EqualFold(m.Name, model) || strings.EqualFold(m.Name, model+":latest") {
			return served{revision: m.Digest}, nil
		}
	}
	return served{}, fmt.Errorf(`the server lacks it; run "ollama pull %s"`, model)
}

func embedTEI(ctx context.Context, e endpoint.Endpoint, _ string, texts []string) (vectors [][]float32, err error) {
	err = e.Call(ctx, "/embed", object{"inputs": texts, "truncate": false}, &vectors)
	return vectors, err
}

func describeTEI(ctx context.Context, e endpoint.Endpoint, model string) (served, error) {
	var info struct {
		Model    string `json:"model_id"`
		Revision string `json:"model_sha"`
		Batch    int    `json:"max_client_batch_size"`
	}
	err := e.Call(ctx, "/info", nil, &info)
	if err == nil && info.Model != model {
		err = fmt.Errorf("the server runs %s", api.Quote(info.Model))
	}
	return served{info.Revision, max(info.Batch, 0)}, err
}
