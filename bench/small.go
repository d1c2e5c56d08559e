package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/internal/cores"
	crossencoder "github.com/braid/braid/reranker/local"
)

// start runs braid and some peers, each on a folder of its own.
func (b *bench) start(folder string, peers ...string) []system {
	systems := []system{b.serve(filepath.Join(folder, "braid"))}
	for i := 0; i < len(peers) && b.python != ""; i++ {
		systems = append(systems, startPeer(b.python, peers[i], filepath.Join(folder, peers[i]), cores.Count))
	}
	return systems
}

func stopAll(systems []system) {
	for _, s := range systems {
		s.stop()
	}
}

func withoutVectors(docs []api.Document) []api.Document {
	docs = slices.Clone(docs)
	for i := range docs {
		docs[i].Vector = nil
	}
	return docs
}

// small compares ingesting text, and queries, on 1,000 passages; then reranking, and ingesting a folder twice.
func (b *bench) small(ctx context.Context) {
	folder := must(os.MkdirTemp("", "braid-bench"))
	defer os.RemoveAll(folder)
	docs, queries := withoutVectors(b.passages(ctx, smallCorpus)), b.queries(englishSets[:1], 300)
	systems := b.start(folder, "LanceDB", "Qdrant", "Haystack")
	t := newTable(systems)
	systems[0].load(ctx, docs)
	for _, row := range []struct{ name, precision string }{{"ingest from text", local.Float32}, {"ingest from text, all in int8", local.Int8}} {
		t.row(row.name+", passages/s", medians(systems, 3, func(s system) float64 {
			if p, isPeer := s.(*peer); isPeer {
				return smallCorpus / p.loadAt(row.precision, docs).Seconds()
			}
			fresh := b.serve(must(os.MkdirTemp(folder, ""))) // one that has the passages would embed none
			defer fresh.stop()
			return smallCorpus / fresh.load(ctx, docs).Seconds()
		}))
	}
	b.compare(ctx, t, systems, queries, "hybrid", search{Mode: api.Hybrid}, 0.5)
	b.compare(ctx, t, systems, queries, "hybrid, all in int8", search{Mode: api.Hybrid, Precision: local.Int8}, 0.5)
	stopAll(systems)
	b.rerank(ctx, docs, b.searches(ctx, queries[:30], search{}))

	s, manual := &served{program: b.braid, folder: filepath.Join(folder, "twice")}, filepath.Join(b.data, "docs", "nodejs-api")
	first, again := s.run("ingest", manual), s.run("ingest", manual)
	fmt.Printf("braid ingest of the Node.js manual: %.1f s, and %.2f s unchanged: %.0fx\n", first.Seconds(), again.Seconds(), first.Seconds()/again.Seconds())
}

// rerank times the reranker alone on 30 passages, beside sentence-transformers.
func (b *bench) rerank(ctx context.Context, docs []api.Document, queries []search) {
	if b.python == "" {
		return
	}
	theirs := startPeer(b.python, "sentence-transformers", "", cores.Count)
	defer theirs.stop()
	times := map[string][]float64{}
	for _, precision := range []string{local.Int8, local.Float32} {
		ours := must(crossencoder.Open(ctx, crossencoder.Config{Precision: precision}))
		for i, q := range queries {
			var passages []string
			for _, doc := range docs[30*i:][:30] {
				passages = append(passages, doc.Text)
			}
			var seconds float64
			theirs.call("rerank", []any{q.Text, passages}, &seconds)
			pause()
			times["theirs"] = append(times["theirs"], seconds)
			times[precision] = append(times[precision], timed(func() { must(ours.Rerank(ctx, q.Text, passages)) }).Seconds())
		}
		check(ours.Close())
	}
	their, quantized, exact := median(times["theirs"]), median(times[local.Int8]), median(times[local.Float32])
	fmt.Printf("\nreranking 30 passages: sentence-transformers %.0f ms; braid %.0f ms, %.1fx; in float32 %.0f ms, %.1fx\n",
		1000*their, 1000*quantized, their/quantized, 1000*exact, their/exact)
}
