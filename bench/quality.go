package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/reranker"
	crossencoder "github.com/braid/braid/reranker/local"
)

// topicalSets are those that the mean is taken over; the rest test one thing each.
var (
	topicalSets = []string{"scifact", "cranfield", "vaswani", "aws-docs", "cookbook-docs", "cosqa"}
	judgedSets  = slices.Concat(topicalSets, []string{"node-identifiers", "code-identifiers", "limit-small", "xquad-en", "xquad-de", "xquad-ar", "xquad-zh"})
)

// withSet serves a judged set from the user's cache, where its vectors stay from run to run.
func (b *bench) withSet(ctx context.Context, set string, r reranker.Reranker, use func(*node, []eval.Query)) {
	folder := cacheFolder("quality", set)
	n := serveIn(ctx, folder, "eval-"+set, pipeline.Config{Models: b.model, Reranker: r, Log: quiet})
	defer n.close()
	check(n.Wait(ctx, must(n.PutAll(ctx, slices.Values(b.documents(set)), nil))))
	use(n, must(eval.Read(b.folder(set))))
}

func ndcg(ctx context.Context, n *node, queries []eval.Query, settings api.Query) float64 {
	return must(eval.Search(ctx, n, queries, settings, 10)).Mean(queries, 10).NDCG
}

// quality prints nDCG@10 under default settings, as a Markdown table.
func (b *bench) quality(ctx context.Context) {
	fmt.Println("| Set | Keyword | Vector | RRF | Default | Less the better side | Less RRF | Default's first hit is right |\n|---|---|---|---|---|---|---|---|")
	row := func(name string, s [6]float64) {
		fmt.Printf("| %s | %.4f | %.4f | %.4f | %.4f | %+.4f | %+.4f | %.1f%% |\n", name, s[0], s[1], s[2], s[3], s[3]-s[4], s[3]-s[2], 100*s[5])
	}
	var mean [6]float64
	for i, set := range judgedSets {
		b.withSet(ctx, set, nil, func(n *node, queries []eval.Query) {
			keyword, vector := ndcg(ctx, n, queries, api.Query{Mode: api.Keyword}), ndcg(ctx, n, queries, api.Query{Mode: api.Vector})
			byDefault := must(eval.Search(ctx, n, queries, api.Query{}, 10))
			scores := [6]float64{
				keyword, vector, ndcg(ctx, n, queries, api.Query{Fusion: api.Fusion{Method: api.RRF}}),
				byDefault.Mean(queries, 10).NDCG, max(keyword, vector), byDefault.Mean(queries, 1).Precision,
			}
			row(set, scores)
			for j, score := range scores {
				mean[j] += score / float64(len(topicalSets))
			}
		})
		if i == len(topicalSets)-1 {
			row("**mean of those**", mean)
		}
	}
}

// reranking prints what the reranker gains on an even sample of each set's queries, and on the topical sets what int8 costs.
func (b *bench) reranking(ctx context.Context) {
	const sample = 150
	fmt.Println("| Set | Queries | Default | Reranked | Gain | Reranked in float32 |\n|---|---|---|---|---|---|")
	quantized, exact := must(crossencoder.Open(ctx, crossencoder.Config{})), must(crossencoder.Open(ctx, crossencoder.Config{Precision: local.Float32}))
	for _, set := range judgedSets {
		var queries []eval.Query
		b.withSet(ctx, set, quantized, func(n *node, all []eval.Query) {
			for i := range min(sample, len(all)) {
				queries = append(queries, all[i*len(all)/min(sample, len(all))])
			}
			before, after := ndcg(ctx, n, queries, api.Query{}), ndcg(ctx, n, queries, api.Query{Rerank: new(true)})
			fmt.Printf("| %s | %d | %.4f | %.4f | %+.4f |", set, len(queries), before, after, after-before)
		})
		if slices.Contains(topicalSets, set) {
			b.withSet(ctx, set, exact, func(n *node, _ []eval.Query) {
				fmt.Printf(" %.4f", ndcg(ctx, n, queries, api.Query{Rerank: new(true)}))
			})
		}
		fmt.Println(" |")
	}
}
