package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/eval"
)

// settling is how long bleve is given to finish merging, before anything else is timed.
const settling = 10 * time.Second

// large compares the systems on 100,000 passages. Haystack's own store scans in Python, and is left out.
func (b *bench) large(ctx context.Context) {
	peers, folder := []string{"LanceDB", "Qdrant"}, cacheFolder("large")
	if !b.keep {
		check(os.RemoveAll(folder))
		defer os.RemoveAll(folder)
	}
	docs, queries := b.passages(ctx, largeCorpus), b.queries(englishSets, 100)
	_, missing := os.Stat(folder)
	systems := b.start(folder, peers...)
	t := newTable(systems)
	if missing != nil {
		t.row("ingest with vectors, passages/s", each(systems, func(s system) float64 {
			defer time.Sleep(settling)
			return largeCorpus / s.load(ctx, docs).Seconds()
		}))
		stopAll(systems) // so that memory is that of serving
		systems = b.start(folder, peers...)
	}
	b.compare(ctx, t, systems, queries, "hybrid", search{Mode: api.Hybrid}, 0.5, 0.99)
	t.row("resident memory, MiB", each(systems, func(s system) float64 { return memory(s.pid(), "VmRSS") }))
	t.row("of that, not mapped from files, MiB", each(systems, func(s system) float64 { return memory(s.pid(), "RssAnon") }))
	b.compare(ctx, t, systems, queries, "hybrid, all in int8", search{Mode: api.Hybrid, Precision: local.Int8}, 0.5)
	b.compare(ctx, t, systems, queries, "hybrid, filter passes 50%", search{Mode: api.Hybrid, Percent: 50}, 0.5)
	b.compare(ctx, t, systems, queries, "hybrid, filter passes 1%", search{Mode: api.Hybrid, Percent: 1}, 0.5)
	b.compare(ctx, t, systems, queries, "keyword", search{Mode: api.Keyword}, 0.5)
	b.compare(ctx, t, systems, queries, "vector, supplied", search{Mode: api.Vector}, 0.5)
	hybrid := b.searches(ctx, queries, search{Mode: api.Hybrid})
	t.row("hybrid at saturation, queries/s", medians(systems, 3, func(s system) float64 { return s.saturate(ctx, hybrid) }))
	ours := systems[0].(*served)
	recall := b.recall(ctx, ours.Client, docs, queries, 100)
	stopAll(systems)
	t.row("search from a cold process, s", medians(systems, 3, func(s system) float64 { return s.coldSearch(queries[0].Text).Seconds() }))
	if b.chart != "" {
		t.saveChart(b.chart)
	}
	fmt.Printf("\nbraid's vector recall@10: %.4f\n", recall)
	b.underLoad(ctx, ours.folder, docs, queries)
}

// underLoad times braid's queries while it traces each one, and while it ingests as fast as it can.
func (b *bench) underLoad(ctx context.Context, folder string, docs []api.Document, queries []eval.Query) {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer collector.Close()
	twin := filepath.Join(filepath.Dir(folder), "twin")
	check(os.CopyFS(twin, os.DirFS(folder)))
	defer os.RemoveAll(twin)
	plain, traced := b.serve(folder), b.serve(twin, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	hybrid := b.searches(ctx, queries, search{Mode: api.Hybrid})
	rates := medians([]system{plain, traced}, 7, func(s system) float64 { return s.saturate(ctx, hybrid) })
	fmt.Printf("tracing every query: %.0f queries/s against %.0f, %.0f%% fewer\n", rates[1], rates[0], 100*(1-rates[1]/rates[0]))
	stopAll([]system{plain, traced})

	s := b.serve(twin)
	defer s.stop()
	idle := alternate(ctx, []system{s}, hybrid)[s]
	backlog := withoutVectors(docs[:20_000])
	for i := range backlog {
		backlog[i].ID += " again"
	}
	must(s.PutAll(ctx, slices.Values(backlog), nil))
	before, began := documents(ctx, s.Client), time.Now()
	var busy []outcome
	for _, q := range hybrid {
		busy = append(busy, s.search(ctx, []search{q})...)
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Printf("p99 during ingest: %.1f ms against %.1f idle, %.1fx, at %.0f passages/s\n", latency(busy, 0.99), latency(idle, 0.99),
		latency(busy, 0.99)/latency(idle, 0.99), float64(documents(ctx, s.Client)-before)/time.Since(began).Seconds())
}

func documents(ctx context.Context, c *client.Client) int {
	return must(c.Status(ctx, api.StatusRequest{ID: "any", Wait: api.Wait{TimeoutMS: 600_000}})).Documents
}

// scale compares braid on 100,000 passages and on a million, of which nine in ten are synthetic.
func (b *bench) scale(ctx context.Context) {
	genuine, queries := b.passages(ctx, largeCorpus), b.queries(englishSets, 100)
	var systems []system
	fmt.Println("| Passages | Ingest with vectors, passages/s | Start, s | Vector recall@10 |\n|---|---|---|---|")
	for _, docs := range [][]api.Document{genuine, tenfold(genuine)} {
		folder := must(os.MkdirTemp("", "braid-bench"))
		defer os.RemoveAll(folder)
		s := b.serve(folder)
		rate := float64(len(docs)) / s.load(ctx, docs).Seconds()
		time.Sleep(settling)
		s.stop()
		start := timed(func() { s = b.serve(folder) })
		fmt.Printf("| %d | %.0f | %.1f | %.4f |\n", len(docs), rate, start.Seconds(), b.recall(ctx, s.Client, docs, queries, 100))
		systems = append(systems, s)
	}
	defer stopAll(systems)
	outcomes := alternate(ctx, systems, b.searches(ctx, queries, search{Mode: api.Hybrid}))
	for name, measure := range map[string]func(system) float64{
		"hybrid p50, ms":       func(s system) float64 { return latency(outcomes[s], 0.5) },
		"hybrid p99, ms":       func(s system) float64 { return latency(outcomes[s], 0.99) },
		"resident memory, MiB": func(s system) float64 { return memory(s.pid(), "VmRSS") },
	} {
		values := each(systems, measure)
		fmt.Printf("%s: %.1f and %.1f, %.1fx\n", name, values[0], values[1], values[1]/values[0])
	}
}
