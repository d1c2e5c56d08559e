package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/pipeline"
)

// ingest compares the pipeline, from the first put to searchable, with the model alone on the same texts.
func (b *bench) ingest(ctx context.Context) {
	const rounds = 2
	for _, sample := range []struct {
		set       string
		documents int
	}{{"scifact", 600}, {"aws-docs", 100}, {"vaswani", 4000}} {
		var bare, piped time.Duration
		tokens := 0
		for docs := range slices.Chunk(b.documents(sample.set)[:rounds*sample.documents], sample.documents) {
			var texts []string
			for _, doc := range docs { // ingest embeds a text that a document repeats only once
				texts = append(texts, slices.Compact(slices.Sorted(slices.Values(b.inputs(doc, b.model.MaxTokens()))))...)
			}
			for _, text := range texts {
				tokens += b.model.CountTokens(text) + 2
			}
			began := time.Now()
			must(b.model.EmbedDocuments(ctx, texts))
			bare += time.Since(began)

			n := serve(ctx, pipeline.Config{Models: b.model})
			piped += load(ctx, n.Client, docs)
			n.stop()
		}
		fmt.Printf("%-9s %4d tokens a document: model %.0f tokens/s, ingest %.0f tokens/s, %.1f%%\n", sample.set, tokens/rounds/sample.documents,
			float64(tokens)/bare.Seconds(), float64(tokens)/piped.Seconds(), 100*bare.Seconds()/piped.Seconds())
	}
}

// load returns how long it takes to make documents searchable.
func load(ctx context.Context, c *client.Client, docs []api.Document) time.Duration {
	began := time.Now()
	check(c.Wait(ctx, must(c.PutAll(ctx, slices.Values(docs), nil))))
	if status := must(c.Status(ctx, api.StatusRequest{})); status.Documents != len(docs) {
		log.Fatalf("%d of %d documents are searchable", status.Documents, len(docs))
	}
	return time.Since(began)
}
