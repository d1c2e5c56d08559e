package ingest

import (
	"context"
	"log/slog"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/tracing"
)

// A Rebuilder makes one generation's records from another's.
type Rebuilder struct {
	builder   *builder
	sameModel bool
}

// NewRebuilder returns a Rebuilder that embeds with the target's model from models.
func NewRebuilder(ctx context.Context, from, to streams.Collection, models embedder.Source, log *slog.Logger) (*Rebuilder, error) {
	uncounted, _ := metrics.New(nil) // fails only to register
	b, err := newBuilder(ctx, to, tools{models: models, tracer: tracing.New(nil, false), metrics: uncounted, log: log, batchSize: defaultBatchSize})
	return &Rebuilder{b, from.Model == to.Model}, err
}

// Rebuild keeps a record's order, and every vector that still holds. earlier is the target's own
// record of the document, if it has one. A producer's own chunks stay unless the new model cannot read them.
func (r *Rebuilder) Rebuild(ctx context.Context, record, earlier *streams.Record) (*streams.Record, error) {
	if record.Deleted {
		return record, nil
	}
	doc := api.Document{
		ID: record.ID, Title: record.Title, Text: record.Text, Format: record.Format, Metadata: record.Metadata, Source: record.Source, Pages: record.Pages,
	}
	model := r.builder.model
	for _, chunk := range record.Chunks {
		own, supplied := api.Chunk{Start: chunk.Start, End: chunk.End}, chunk.Input == "" && len(chunk.Vector) > 0
		if supplied && r.sameModel {
			own.Vector = chunk.Vector
		} else if !record.OwnChunks && !supplied || model.Embeds() && model.CountTokens(doc.Text[own.Start:own.End]) > model.MaxTokens() {
			doc.Chunks = nil
			break
		}
		doc.Chunks = append(doc.Chunks, own)
	}
	if r.sameModel {
		earlier = record
	}
	return r.builder.build(ctx, doc, record.Order, earlier)
}
