package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/embedder/remote"
	"github.com/braid/braid/embedder/shelf"
	"github.com/braid/braid/reranker"
	crossencoder "github.com/braid/braid/reranker/local"
	remotereranker "github.com/braid/braid/reranker/remote"
)

// modelOptions say which models to use, and where the remote ones are.
type modelOptions struct {
	local.Config
	openAI, ollama, tei remote.Server
	reranker            remotereranker.Config
	llm                 string
}

func (o *modelOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Model, "embedder", local.DefaultModel, "`model` of new collections: a Hub name, a folder, openai:NAME, ollama:NAME, tei:NAME, supplied:DIMENSIONS or none")
	flags.StringVar(&o.Precision, "precision", local.Int8, "precision of local models: int8 or float32")
	flags.String("query-prefix", "", "text put before each query (default: the model's own)")
	flags.String("document-prefix", "", "text put before each chunk (default: the model's own)")
	flags.StringVar(&o.Runtime, "onnxruntime", "", "`path` of ONNX Runtime's shared library (default: downloaded once)")
	flags.StringVar(&o.openAI.URL, "openai-url", "", "`URL` of an OpenAI-compatible API, up to /v1 (default: OpenAI's, with OPENAI_API_KEY)")
	flags.StringVar(&o.openAI.Key, "openai-api-key", "", "`key` for --openai-url")
	flags.StringVar(&o.ollama.URL, "ollama-url", "http://127.0.0.1:11434", "`URL` of Ollama")
	flags.StringVar(&o.tei.URL, "tei-url", "", "`URL` of Text Embeddings Inference")
	flags.StringVar(&o.tei.Key, "tei-api-key", "", "`key` for --tei-url")
	flags.StringVar(&o.reranker.Model, "reranker", crossencoder.DefaultModel, "`model` for the queries that rerank: a Hub name, a folder, cohere:NAME, tei:NAME or none")
	flags.StringVar(&o.reranker.URL, "reranker-url", "", "`URL` of a remote reranker (default: Cohere's)")
	flags.StringVar(&o.reranker.Key, "reranker-api-key", "", "`key` of a remote reranker")
	flags.StringVar(&o.llm, "llm", "", "language `model` for ask: openai:NAME or ollama:NAME")
}

// servers returns each provider's. OpenAI's usual variables hold together: its key goes to no URL from a flag.
func (o modelOptions) servers() map[string]remote.Server {
	if o.openAI.URL == "" {
		if o.openAI = (remote.Server{URL: os.Getenv("OPENAI_BASE_URL"), Key: cmp.Or(o.openAI.Key, os.Getenv("OPENAI_API_KEY"))}); o.openAI.Key != "" {
			o.openAI.URL = cmp.Or(o.openAI.URL, "https://api.openai.com/v1")
		}
	}
	return map[string]remote.Server{remote.OpenAI: o.openAI, remote.Ollama: o.ollama, remote.TEI: o.tei}
}

func (a *app) newShelf() *shelf.Shelf { return shelf.New(a.model.Config, a.model.servers()) }

// newLLM returns the language model that the flags name, or nil.
func (o modelOptions) newLLM() (*answer.Model, error) {
	provider, name, _ := strings.Cut(o.llm, ":")
	switch server := o.servers()[provider]; {
	case o.llm == "":
		return nil, nil
	case provider == remote.OpenAI && server.URL == "":
		return nil, fmt.Errorf("--llm %s needs OPENAI_API_KEY, or another server in --openai-url", o.llm)
	case provider == remote.OpenAI && name != "":
		return answer.Open(o.llm, server.URL, server.Key)
	case provider == remote.Ollama && name != "":
		return answer.Open(o.llm, strings.TrimSuffix(server.URL, "/")+"/v1", "")
	}
	return nil, fmt.Errorf("--llm %q is neither openai:NAME nor ollama:NAME", o.llm)
}

// newReranker returns the one that the flags name, not loaded yet, or nil.
func (o modelOptions) newReranker() *reranker.Lazy {
	name := o.reranker.Model
	if name == embedder.NoneName {
		return nil
	}
	return reranker.NewLazy(name, func(ctx context.Context) (reranker.Reranker, error) {
		if remotereranker.IsRemote(name) {
			return remotereranker.New(o.reranker)
		}
		return crossencoder.Open(ctx, crossencoder.Config{Model: name, Precision: o.Precision, Runtime: o.Runtime, Progress: o.Progress})
	})
}
