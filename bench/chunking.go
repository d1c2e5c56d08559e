package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tmc/langchaingo/textsplitter"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/loader"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/ingest"
)

const chunkingSet = "chunking-eval"

// An answer is a part of a document that a query needs.
type answer struct {
	Query    string `json:"query_id"`
	Document string `json:"doc_id"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
}

// chunking prints how much of the answers' text the best hits hold within a budget of tokens, for two ways to cut the same documents.
func (b *bench) chunking(ctx context.Context) {
	budgets := []int{500, 1000, 2000}
	fmt.Printf("| Chunk size | Splitter | %d tokens | %d tokens | %d tokens |\n|---|---|---|---|---|\n", budgets[0], budgets[1], budgets[2])
	docs, queries := b.documents(chunkingSet), must(eval.Read(b.folder(chunkingSet)))
	answers := b.answers(docs)
	for _, size := range []int{b.model.MaxTokens(), 128} {
		measure := func(splitter string, docs []api.Document) {
			n := serve(ctx, pipeline.Config{Models: b.model, Ingest: ingest.Config{ChunkSize: &size}})
			defer n.stop()
			check(n.Wait(ctx, must(n.PutAll(ctx, slices.Values(docs), nil))))
			if status := must(n.Status(ctx, api.StatusRequest{})); status.Documents != len(docs) {
				log.Fatalf("%s: %d of %d documents were taken", splitter, status.Documents, len(docs))
			}
			recalls := make([]float64, len(budgets))
			for _, q := range queries {
				hits := must(n.Query(ctx, api.Query{Text: q.Text, Limit: new(200)})).Hits
				for i, budget := range budgets {
					recalls[i] += 100 * recalled(answers[q.ID], b.within(hits, budget)) / float64(len(queries))
				}
			}
			fmt.Printf("| %d | %s | %.1f%% | %.1f%% | %.1f%% |\n", size, splitter, recalls[0], recalls[1], recalls[2])
		}
		measure("braid", docs)
		measure("langchaingo", b.splitRecursively(docs, size, 0))
		measure("langchaingo, a fifth overlapping", b.splitRecursively(docs, size, size/5))
	}
}

// answers reads the set's spans by query, and turns their code points into bytes.
func (b *bench) answers(docs []api.Document) map[string][]answer {
	offsets := map[string][]int{}
	for _, doc := range docs {
		for at := range doc.Text + " " {
			offsets[doc.ID] = append(offsets[doc.ID], at)
		}
	}
	file := must(os.Open(filepath.Join(b.folder(chunkingSet), "spans.jsonl")))
	defer file.Close()
	answers := map[string][]answer{}
	for line, err := range loader.Lines(file) {
		var a answer
		check(json.Unmarshal(must(line, err).Data, &a))
		a.Start, a.End = offsets[a.Document][a.Start], offsets[a.Document][a.End]
		answers[a.Query] = append(answers[a.Query], a)
	}
	return answers
}

// splitRecursively gives each document the chunks of langchaingo's recursive splitter, measured in the model's tokens.
func (b *bench) splitRecursively(docs []api.Document, size, overlap int) []api.Document {
	splitter := textsplitter.NewRecursiveCharacter(
		textsplitter.WithChunkSize(size), textsplitter.WithChunkOverlap(overlap), textsplitter.WithLenFunc(b.model.CountTokens))
	docs = slices.Clone(docs)
	for i, doc := range docs {
		from, end := 0, 0
		for _, text := range must(splitter.SplitText(doc.Text)) {
			from = max(from, end-len(text)) // a chunk ends no sooner than the one before
			at := strings.Index(doc.Text[from:], text)
			if at < 0 {
				log.Fatalf("a chunk is not in %s: %.80q", doc.ID, text)
			}
			start := from + at
			from, end = start+1, start+len(text)
			docs[i].Chunks = append(docs[i].Chunks, api.Chunk{Start: start, End: end})
		}
	}
	return docs
}

// within returns the hits that fit a budget. The last is cut to what is left.
func (b *bench) within(hits []api.Hit, budget int) (kept []api.Hit) {
	for _, hit := range hits {
		tokens := b.model.CountTokens(hit.Text)
		if tokens > budget {
			hit.End = hit.Start + sort.Search(len(hit.Text), func(n int) bool { return b.model.CountTokens(hit.Text[:n+1]) > budget })
			return append(kept, hit)
		}
		kept, budget = append(kept, hit), budget-tokens
	}
	return kept
}

// recalled returns the share of the answers' bytes that lie in a hit.
func recalled(answers []answer, hits []api.Hit) float64 {
	var found, total float64
	for _, a := range answers {
		for at := a.Start; at < a.End; at++ {
			if total++; slices.ContainsFunc(hits, func(h api.Hit) bool { return h.ID == a.Document && h.Start <= at && at < h.End }) {
				found++
			}
		}
	}
	return found / total
}
