package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/retriever/qdrant"
)

// workers measures the queue alone, with a stand-in for a remote embedder that takes 100 ms a call and no CPU.
func (b *bench) workers(ctx context.Context) {
	remote := embeddertest.New()
	remote.Before(func(context.Context, []string) error {
		time.Sleep(100 * time.Millisecond)
		return nil
	})
	config := pipeline.Config{Models: remote.Model("remote"), Ingest: ingest.Config{Concurrency: 8}}
	docs := b.documents("vaswani")

	var rates []float64
	for _, count := range []int{1, 4} {
		n := serve(ctx, config)
		for range count - 1 {
			n.start(ctx, pipeline.Config{Models: config.Models, Ingest: config.Ingest, Roles: pipeline.Ingest})
		}
		rates = append(rates, 1500/timed(func() { check(n.Wait(ctx, putEach(ctx, n.Client, docs[:1500]))) }).Seconds())
		n.stop()
	}
	fmt.Printf("one ingest worker %.0f documents/s, four %.0f: %.2fx\n", rates[0], rates[1], rates[1]/rates[0])

	// A Qdrant that is down: the port of a server that has stopped.
	stopped := serve(ctx, config)
	address := stopped.server.URL()[len("nats://"):]
	stopped.stop()
	config.Qdrant, config.Log = must(qdrant.Connect(qdrant.Config{URL: address})), quiet
	n := serve(ctx, config)
	defer n.stop()
	load(ctx, n.Client, docs[:20])
	putEach(ctx, n.Client, docs[20:5020])
	var slowest time.Duration
	for _, doc := range docs[:20] {
		began := time.Now()
		must(n.Delete(ctx, doc.ID))
		// An ordinary query, which waits for nothing.
		for found := true; found; time.Sleep(10 * time.Millisecond) {
			found = slices.ContainsFunc(must(n.Query(ctx, api.Query{Text: doc.Text})).Hits, func(hit api.Hit) bool { return hit.ID == doc.ID })
		}
		slowest = max(slowest, time.Since(began))
	}
	fmt.Printf("slowest of 20 deletes, with Qdrant down and at least %d puts waiting: %s\n",
		must(n.Status(ctx, api.StatusRequest{})).Pending, slowest.Round(time.Millisecond))
}

// putEach sends each document as a write of its own, and returns the last one's sequence.
func putEach(ctx context.Context, c *client.Client, docs []api.Document) (last uint64) {
	for _, doc := range docs {
		last = must(c.Put(ctx, doc))
	}
	return last
}
