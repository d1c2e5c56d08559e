package ingest

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/tracing"
)

// tools are what a builder works with.
type tools struct {
	models    embedder.Source
	tracer    *tracing.Tracer
	metrics   *metrics.Metrics
	log       *slog.Logger
	batchSize int
}

// A builder makes the records of one collection.
type builder struct {
	tools
	collection string
	model      *embedder.Model
	chunker    *chunker.Chunker
}

func newBuilder(ctx context.Context, collection streams.Collection, t tools) (*builder, error) {
	model, err := t.models.For(ctx, collection.Model)
	if err != nil {
		return nil, err
	}
	cutter, err := chunker.New(collection.Chunking, model.CountTokens)
	return &builder{tools: t, collection: collection.Name, model: model, chunker: cutter}, err
}

// build chunks and embeds a document. An [api.BadRequest] means that it never can be.
func (b *builder) build(ctx context.Context, doc api.Document, order streams.Order, previous *streams.Record) (*streams.Record, error) {
	record := &streams.Record{
		ID: doc.ID, Order: order, Title: doc.Title, Format: cmp.Or(doc.Format, api.Markdown),
		Metadata: doc.Metadata, Hash: api.HashOf(doc.Text), Text: doc.Text, Source: doc.Source, Pages: doc.Pages, OwnChunks: len(doc.Chunks) > 0,
	}
	_, span := b.tracer.Step(ctx, "chunk")
	var err error
	record.Chunks, err = b.chunk(doc)
	span.SetAttributes(attribute.Int("braid.chunks", len(record.Chunks)))
	span.Finish(err)
	if err != nil || b.model.Identity().Dimensions == 0 {
		return record, err
	}
	return record, b.addVectors(ctx, record, previous)
}

func (b *builder) embeds(doc api.Document) bool { return b.model.Embeds() && !doc.HasVectors() }

func (b *builder) chunk(doc api.Document) ([]streams.Chunk, error) {
	var chunks []streams.Chunk
	if len(doc.Chunks) == 0 {
		cuts, err := b.chunker.Split(doc.Title, doc.Text, doc.Format)
		for _, cut := range cuts {
			chunks = append(chunks, streams.Chunk{Chunk: cut.OnPages(doc.Pages)})
		}
		return chunks, err
	}
	for i, own := range doc.Chunks {
		chunk := streams.Chunk{Chunk: chunker.Chunk{Start: own.Start, End: own.End}.OnPages(doc.Pages)}
		if own.Vector != nil {
			var err error
			if chunk.Vector, err = b.model.Identity().Unit(own.Vector); err != nil {
				return nil, api.BadRequestf(`field "vector" of chunk %d %v`, i, err)
			}
		} else if tokens := b.model.CountTokens(doc.Text[own.Start:own.End]); b.model.Embeds() && tokens > b.model.MaxTokens() {
			return nil, api.BadRequestf(`field "chunks.%d" has %d tokens, and the model reads %d`, i, tokens, b.model.MaxTokens())
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

// addVectors embeds each text that neither the previous version nor an earlier chunk has a vector for.
func (b *builder) addVectors(ctx context.Context, record, previous *streams.Record) error {
	vectors := map[string][]float32{} // by input key
	if previous != nil {
		for _, chunk := range previous.Chunks {
			vectors[chunk.Input] = chunk.Vector
		}
	}
	var missing []string
	for i := range record.Chunks {
		chunk := &record.Chunks[i]
		if chunk.Vector != nil {
			continue
		}
		if !b.model.Embeds() {
			return api.BadRequestf(`field "vector" of chunk %d is missing; this collection has no model to make one`, i)
		}
		input := b.chunker.Input(record.Title, record.Text, chunk.Chunk)
		chunk.Input = streams.InputKey(input)
		if _, known := vectors[chunk.Input]; !known {
			vectors[chunk.Input], missing = nil, append(missing, input)
		} else {
			b.metrics.Tokens(b.collection, metrics.Reused, b.model.CountTokens(input))
		}
	}
	for inputs := range slices.Chunk(missing, b.batchSize) {
		embedded, err := b.embed(ctx, inputs)
		if err != nil {
			return err
		}
		for i, input := range inputs {
			vectors[streams.InputKey(input)] = embedded[i]
			b.metrics.Tokens(b.collection, metrics.Embedded, b.model.CountTokens(input))
		}
	}
	for i := range record.Chunks {
		if chunk := &record.Chunks[i]; chunk.Vector == nil {
			chunk.Vector = vectors[chunk.Input]
		}
	}
	return nil
}
