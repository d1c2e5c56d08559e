package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/internal/raw"
	"github.com/braid/braid/loader"
)

// englishSets hold enough text, between them, for 100,000 passages of up to passageTokens.
var englishSets = []string{"scifact", "cranfield", "vaswani", "aws-docs", "cookbook-docs", "cosqa", "node-identifiers", "xquad-en"}

const passageTokens = 128

func (b *bench) folder(set string) string { return filepath.Join(b.data, "judged", set) }

func (b *bench) documents(set string) (docs []api.Document) {
	for doc, err := range (loader.File{Path: eval.CorpusPath(b.folder(set))}).Documents() {
		docs = append(docs, must(doc, err))
	}
	return docs
}

// inputs returns the texts that ingesting documents would embed.
func (b *bench) inputs(docs []api.Document, size int) (texts []string) {
	cutter := must(chunker.New(chunker.Config{Size: size}, b.model.CountTokens))
	for _, doc := range docs {
		for _, chunk := range must(cutter.Split(doc.Title, doc.Text, doc.Format)) {
			texts = append(texts, cutter.Input(doc.Title, doc.Text, chunk))
		}
	}
	return texts
}

// passages returns distinct passages of the sets, each a document with its real embedding.
func (b *bench) passages(ctx context.Context) []api.Document {
	const most = 100_000
	var texts []string
	for _, set := range englishSets {
		texts = append(texts, b.inputs(b.documents(set), passageTokens)...)
	}
	slices.Sort(texts)
	if texts = slices.Compact(texts); len(texts) < most || b.chunks > most {
		log.Fatalf("the sets hold %d passages, and at most %d are used", len(texts), most)
	}
	shuffle(texts)
	vectors, width := b.embedOnce(ctx, texts[:most]), b.model.Identity().Dimensions
	docs := make([]api.Document, b.chunks)
	for i := range docs {
		docs[i] = api.Document{
			ID: fmt.Sprint("p", i), Text: texts[i], Vector: vectors[i*width:][:width],
			Metadata: must(api.NewMetadata(map[string]int{"percentile": i % 100})),
		}
	}
	return docs
}

// embedOnce keeps the vectors in the user's cache, since they take minutes to make.
func (b *bench) embedOnce(ctx context.Context, texts []string) []float32 {
	key := sha256.Sum256([]byte(b.model.Identity().String() + strings.Join(texts, "\x00")))
	path := filepath.Join(must(os.UserCacheDir()), "braid", "bench", fmt.Sprintf("%x.f32", key[:8]))
	if data, err := os.ReadFile(path); err == nil && len(data) == 4*len(texts)*b.model.Identity().Dimensions {
		return raw.Floats(data)
	}
	log.Printf("embedding %d passages into %s", len(texts), path)
	vectors := slices.Concat(must(b.model.EmbedDocuments(ctx, texts))...)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, raw.Bytes(vectors), 0o644))
	return vectors
}

// queries returns the sets' distinct queries, at most perSet of each, in a fixed random order.
func (b *bench) queries(perSet int) (texts []string) {
	for _, set := range englishSets {
		queries := must(eval.Read(b.folder(set)))
		for _, q := range queries[:min(len(queries), perSet)] {
			texts = append(texts, strings.TrimSpace(q.Text))
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	shuffle(texts)
	return texts
}

func shuffle(texts []string) {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
}
