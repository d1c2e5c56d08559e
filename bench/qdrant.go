package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"slices"
	"strconv"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/retriever/qdrant"
)

// qdrant compares braid on a Qdrant server with that server's own client.
func (b *bench) qdrant(ctx context.Context) {
	host, port, err := net.SplitHostPort(b.qdrantAddress)
	if err != nil {
		log.Fatalf("-qdrant: %v", err)
	}
	bare := must(pb.NewClient(&pb.Config{Host: host, Port: must(strconv.Atoi(port)), SkipCompatibilityCheck: true}))
	server := must(qdrant.Connect(qdrant.Config{URL: b.qdrantAddress}))
	docs, queries := b.passages(ctx, largeCorpus), b.queries(englishSets, 150)
	n := serve(ctx, pipeline.Config{Models: b.model})
	defer n.stop()
	load(ctx, n.Client, docs)
	n.stopWorkers()

	direct := loadDirectly(ctx, server, docs)
	began := time.Now()
	n.start(ctx, pipeline.Config{Models: b.model, Qdrant: server, Roles: pipeline.Ingest})
	s := n.workers[0].Streams
	collection := must(s.Collection(ctx, n.Collection()))
	records := must(s.Log(ctx, collection))
	for must(records.Copied(ctx, must(s.Feed(ctx, collection.Generation)))) < uint64(len(docs)) {
		time.Sleep(50 * time.Millisecond)
	}
	fed, name := time.Since(began), must(s.Feed(ctx, collection.Generation)).Name
	defer func() { check(server.Collection(name).Drop(ctx)) }()
	fmt.Printf("loading: the client alone %.0f vectors/s, braid %.0f: %.0f%%\n",
		float64(len(docs))/direct.Seconds(), float64(len(docs))/fed.Seconds(), 100*direct.Seconds()/fed.Seconds())

	info := must(bare.GetCollectionInfo(ctx, name))
	for ; info.GetStatus() != pb.CollectionStatus_Green; info = must(bare.GetCollectionInfo(ctx, name)) {
		time.Sleep(time.Second)
	}
	fmt.Printf("%d of %d vectors are in Qdrant's graph\n", info.GetIndexedVectorsCount(), info.GetPointsCount())
	n.start(ctx, pipeline.Config{Models: b.model, Qdrant: server, Roles: pipeline.Query})
	must(n.Status(ctx, api.StatusRequest{})) // from here on the worker knows that Qdrant has everything
	fmt.Printf("recall@10 %.3f, and %.3f with a filter that passes 1%%\n", b.recall(ctx, n.Client, docs, queries, 100), b.recall(ctx, n.Client, docs, queries, 1))

	var alone, through []time.Duration
	for _, q := range queries {
		vector := must(b.model.EmbedQuery(ctx, q.Text))
		alone = append(alone, timed(func() {
			must(bare.Query(ctx, &pb.QueryPoints{CollectionName: name, Query: pb.NewQueryDense(vector), Limit: new(uint64(api.DefaultCandidates))}))
		}))
		through = append(through, timed(func() { must(n.Query(ctx, api.Query{Vector: vector, Mode: api.Vector, AllowDegraded: new(false)})) }))
	}
	fmt.Printf("p50: the client alone %.2f ms for 100 ids, braid %.2f ms for ten hits\n", quantile(alone, 0.5), quantile(through, 0.5))
}

// loadDirectly writes the same points, in the same batches and two at a time as a worker does, from memory.
func loadDirectly(ctx context.Context, server *qdrant.Server, docs []api.Document) time.Duration {
	versions := make([]qdrant.Version, len(docs))
	for i, doc := range docs {
		versions[i] = qdrant.Version{Key: doc.ID, Number: uint64(i + 1), Metadata: doc.Metadata, Vectors: [][]float32{doc.Vector}}
	}
	collection := server.Collection("braid-bench-direct")
	defer func() { check(collection.Drop(ctx)) }()
	began := time.Now()
	check(collection.Create(ctx, len(docs[0].Vector)))
	var writes errgroup.Group
	writes.SetLimit(2)
	for batch := range slices.Chunk(versions, qdrant.BatchPoints) {
		writes.Go(func() error { return collection.Add(ctx, batch) })
	}
	check(writes.Wait())
	return time.Since(began)
}
