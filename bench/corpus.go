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

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/internal/raw"
	"github.com/braid/braid/loader"
)

// englishSets hold enough text, between them, for 100,000 passages of up to passageTokens.
var englishSets = []string{"xquad-en", "cookbook-docs", "scifact", "cranfield", "vaswani", "cosqa", "node-identifiers", "aws-docs"}

const passageTokens, smallCorpus, largeCorpus = 128, 1000, 100_000

func (b *bench) folder(set string) string { return filepath.Join(b.data, "judged", set) }

func (b *bench) documents(set string) (docs []api.Document) {
	for doc, err := range (loader.File{Path: eval.CorpusPath(b.folder(set))}).Documents() {
		docs = append(docs, must(doc, err))
	}
	return docs
}

// inputs returns the texts that ingesting a document would embed.
func (b *bench) inputs(doc api.Document, size int) (texts []string) {
	cutter := must(chunker.New(chunker.Config{Size: size}, b.model.CountTokens))
	for _, chunk := range must(cutter.Split(doc.Title, doc.Text, doc.Format)) {
		texts = append(texts, cutter.Input(doc.Title, doc.Text, chunk))
	}
	return texts
}

// passages returns the sets' first n distinct passages, each a document with its real embedding and the id SET/DOCUMENT#NUMBER.
func (b *bench) passages(ctx context.Context, n int) []api.Document {
	var docs []api.Document
	var texts []string
	seen := map[string]bool{}
	for _, set := range englishSets {
		for _, doc := range b.documents(set) {
			for i, text := range b.inputs(doc, passageTokens) {
				if !seen[text] {
					seen[text], texts = true, append(texts, text)
					docs = append(docs, api.Document{ID: fmt.Sprint(set, "/", doc.ID, "#", i), Text: text, Format: api.PlainText})
				}
			}
		}
		if len(docs) >= n {
			break
		}
	}
	if len(docs) < n {
		log.Fatalf("the sets hold %d passages, not %d", len(docs), n)
	}
	docs = docs[:n]
	vectors, width := b.embedOnce(ctx, texts[:n]), b.model.Identity().Dimensions
	for i := range docs {
		docs[i].Vector = vectors[i*width:][:width]
	}
	shuffle(docs)
	return withPercentiles(docs)
}

func withPercentiles(docs []api.Document) []api.Document {
	for i := range docs {
		if docs[i].Metadata = docs[i%100].Metadata; i < 100 {
			docs[i].Metadata = must(api.NewMetadata(map[string]int{"percentile": i}))
		}
	}
	return docs
}

func below(percentile int) api.Filter {
	return must(api.NewFilter(map[string]any{"percentile": map[string]int{"$lt": percentile}}))
}

// tenfold adds nine synthetic passages for each: half of its text and half of another's, with the mean of their vectors.
func tenfold(genuine []api.Document) []api.Document {
	docs, random := slices.Clone(genuine), rand.New(rand.NewPCG(3, 4))
	for i := range 9 * len(genuine) {
		a, b := genuine[i%len(genuine)], genuine[random.IntN(len(genuine))]
		vector := make([]float32, len(a.Vector))
		f32.Add(vector, a.Vector, b.Vector)
		f32.Normalize(vector, vector)
		text := strings.ToValidUTF8(a.Text[:len(a.Text)/2]+" "+b.Text[len(b.Text)/2:], "")
		docs = append(docs, api.Document{ID: fmt.Sprint("synthetic/", i), Text: text, Format: api.PlainText, Vector: vector})
	}
	return withPercentiles(docs)
}

func cacheFolder(parts ...string) string {
	return filepath.Join(must(os.UserCacheDir()), "braid", "bench", filepath.Join(parts...))
}

// embedOnce keeps the vectors in the user's cache, since they take minutes to make.
func (b *bench) embedOnce(ctx context.Context, texts []string) []float32 {
	key := sha256.Sum256([]byte(b.model.Identity().String() + strings.Join(texts, "\x00")))
	path := cacheFolder(fmt.Sprintf("%x.f32", key[:8]))
	if data, err := os.ReadFile(path); err == nil && len(data) == 4*len(texts)*b.model.Identity().Dimensions {
		return raw.Numbers[float32](data)
	}
	log.Printf("embedding %d passages into %s", len(texts), path)
	vectors := slices.Concat(must(b.model.EmbedDocuments(ctx, texts))...)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, raw.Bytes(vectors), 0o644))
	return vectors
}

// queries returns up to perSet distinct queries of each set, in a fixed random order. The half that
// the code was profiled on is left out, unless -tuning asks for that one.
func (b *bench) queries(sets []string, perSet int) (all []eval.Query) {
	seen := map[string]bool{}
	for _, set := range sets {
		taken := 0
		for i, q := range must(eval.Read(b.folder(set))) {
			if q.Text = strings.TrimSpace(q.Text); seen[q.Text] || (i%2 == 0) != b.tuning || taken == perSet {
				continue
			}
			judged := eval.Judgments{}
			for id, grade := range q.Judged {
				judged[set+"/"+id] = grade
			}
			q.Judged, seen[q.Text], taken = judged, true, taken+1
			all = append(all, q)
		}
	}
	shuffle(all)
	return all
}

func shuffle[T any](s []T) {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}
