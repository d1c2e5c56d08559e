package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/pipeline"
)

// query times searches, one at a time, against embedding the same queries alone.
func (b *bench) query(ctx context.Context) {
	const perSet, block = 150, 50
	docs, queries := b.passages(ctx), b.queries(perSet)
	heap := liveHeap()
	n := serve(ctx, pipeline.Config{Models: b.model})
	defer n.stop()
	c := n.Client
	took := load(ctx, c, docs)
	fmt.Printf("loaded %d passages with their vectors at %.0f a second\n", len(docs), float64(len(docs))/took.Seconds())
	time.Sleep(10 * time.Second) // lets bleve finish merging
	reportSize(n, docs, liveHeap()-heap)
	reportRecall(ctx, b, c, docs, queries)

	ask := func(q api.Query) func(string) {
		q.AllowDegraded = new(false)
		return func(text string) { q.Text = text; must(c.Query(ctx, q)) }
	}
	rows := []row{
		{"embedding alone", func(text string) { must(b.model.EmbedQuery(ctx, text)) }},
		{"hybrid", ask(api.Query{})},
		{"hybrid, filter passes 50%", ask(api.Query{Filter: below(50)})},
		{"hybrid, filter passes 1%", ask(api.Query{Filter: below(1)})},
		{"keyword", ask(api.Query{Mode: api.Keyword})},
		{"vector", ask(api.Query{Mode: api.Vector})},
	}
	defer b.startProfile()()
	// The model runs faster straight after itself, with its weights still in the processor's cache.
	fmt.Printf("%d queries, taking turns query by query\n", len(queries))
	compare(rows[:2], queries, 1, "\t")
	fmt.Printf("%d queries, taking turns in blocks of %d\n", len(queries), block)
	compare(rows, queries, block, " ")
}

type row struct {
	name string
	run  func(text string)
}

// compare times each row on each query. Padding gives the same tokens, but no cached vector.
func compare(rows []row, queries []string, block int, padding string) {
	times := make([][]time.Duration, len(rows))
	for texts := range slices.Chunk(queries, block) {
		for i, row := range rows {
			for _, text := range texts {
				text += strings.Repeat(padding, i+1)
				began := time.Now()
				row.run(text)
				times[i] = append(times[i], time.Since(began))
			}
		}
	}
	for i, row := range rows {
		fmt.Printf("  %-26s p50 %.2f ms  p99 %.2f ms  %.2fx the first\n", row.name,
			quantile(times[i], 0.5), quantile(times[i], 0.99), quantile(times[i], 0.5)/quantile(times[0], 0.5))
	}
}

func below(percentile int) api.Filter {
	return must(api.NewFilter(map[string]any{"percentile": map[string]int{"$lt": percentile}}))
}

func quantile(times []time.Duration, q float64) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)))].Seconds() * 1000
}

// reportRecall compares the vector side's first ten with those of an exact search.
func reportRecall(ctx context.Context, b *bench, c *client.Client, docs []api.Document, queries []string) {
	const k, samples, rounding = 10, 300, 1e-6
	for _, percentile := range []int{100, 1} {
		found := 0
		for _, text := range queries[:samples] {
			vector := must(b.model.EmbedQuery(ctx, text))
			var scores []float32
			for i, doc := range docs {
				if i%100 < percentile {
					scores = append(scores, f32.DotProduct(vector, doc.Vector))
				}
			}
			slices.SortFunc(scores, func(a, b float32) int { return cmp.Compare(b, a) })
			q := api.Query{Text: text, Mode: api.Vector, Dedup: new(false), AllowDegraded: new(false)}
			if percentile < 100 {
				q.Filter = below(percentile)
			}
			for _, hit := range must(c.Query(ctx, q)).Hits {
				if hit.Score >= float64(scores[k-1])-rounding {
					found++
				}
			}
		}
		fmt.Printf("vector recall@10, %d%% of the passages allowed: %.4f\n", percentile, float64(found)/(k*samples))
	}
}
