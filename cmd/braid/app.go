package main

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/retriever/analyzer"
	"github.com/braid/braid/retriever/qdrant"
)

// app holds the settings that every command shares.
type app struct {
	data, collection string
	verbose          bool
	filter           api.Filter
	query            api.Query // as far as flags can hold it; see flaggedQuery
	nats             natsOptions
	model            modelOptions
	qdrant           qdrant.Config
	workers          pipeline.Config

	// language is the collection's, once it has been reached.
	language *analyzer.Analyzer
	// loadModels readies this process's own workers, if it has any, for the collection.
	loadModels func(context.Context) error

	flags *pflag.FlagSet
	log   *slog.Logger
	// abort ends the command with an error, from outside it.
	abort func(error)
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.data, "data", ".braid", "`folder` for the embedded NATS server and the indexes")
	flags.StringVarP(&a.collection, "collection", "c", api.DefaultCollection, "collection to use")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log more")
	a.nats.addFlags(flags)

	flags.StringVar(&a.qdrant.URL, "qdrant", "", "`URL` of Qdrant's gRPC port, such as http://127.0.0.1:6334 (default: the embedded index)")
	flags.StringVar(&a.qdrant.APIKey, "qdrant-api-key", "", "Qdrant API `key`")
	flags.StringVar(&a.qdrant.CA, "qdrant-ca", "", "`file` with the certificate authority of Qdrant")
	flags.Uint32Var(&a.qdrant.Shards, "qdrant-shards", 0, "shards of a new Qdrant collection (default: Qdrant's)")
	flags.Uint32Var(&a.qdrant.Replicas, "qdrant-replicas", 0, "replicas of a new Qdrant collection (default: Qdrant's)")
	flags.StringVar(&a.qdrant.Quantization, "qdrant-quantization", "none", "of a new Qdrant collection: none, scalar or binary")

	a.model.addFlags(flags)
	flags.Int("chunk-size", 0, "`tokens` in a chunk of a new collection (default: all that the model reads)")
	flags.IntVar(&a.workers.Ingest.ChunkOverlap, "chunk-overlap", 0, "`tokens` that a chunk repeats of the one before")
	flags.StringVar(&a.workers.Ingest.Language, "language", analyzer.DefaultLanguage, "of a new collection's stems and stop words: a two-letter `code`, or none")
	flags.BoolVar(&a.workers.TraceContent, "trace-content", false, "put queries, filters and passages in spans")
}

// prepare completes the settings once the flags are parsed.
func (a *app) prepare(cmd *cobra.Command) error {
	a.flags = cmd.Flags()
	a.log = newLogger(a.verbose, cmd.Name() == "serve")
	a.workers.Log, a.model.Progress = a.log, showDownload
	a.model.QueryPrefix = ifSet(a.flags, "query-prefix", a.flags.GetString)
	a.model.DocumentPrefix = ifSet(a.flags, "document-prefix", a.flags.GetString)
	if size := ifSet(a.flags, "chunk-size", a.flags.GetInt); size != nil {
		a.workers.Ingest.ChunkSize = size
		if err := (chunker.Config{Size: *size, Overlap: a.workers.Ingest.ChunkOverlap}).Validate(); err != nil {
			return err
		}
	}
	_, err := analyzer.For(a.workers.Ingest.Language)
	return cmp.Or(err, api.ValidateCollection(a.collection))
}

// ifSet returns a flag's value, or nil if it was not given: zero and "" are values too.
func ifSet[T any](flags *pflag.FlagSet, name string, get func(string) (T, error)) *T {
	value, err := get(name)
	if err != nil || !flags.Changed(name) {
		return nil
	}
	return &value
}

func (a *app) addReplicasFlag(flags *pflag.FlagSet) {
	flags.IntVar(&a.workers.Streams.Replicas, "replicas", 0, "NATS `servers` that hold each stream; it can be raised later (default: 1)")
}
