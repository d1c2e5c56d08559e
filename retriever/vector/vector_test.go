package vector_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/api/apitest"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/internal/shareddata"
	"github.com/braid/braid/loader"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/retrievertest"
	"github.com/braid/braid/retriever/vector"
)

func open(t *testing.T, dimensions int) retrievertest.Backend {
	index, err := vector.Open(filepath.Join(t.TempDir(), "vectors"), dimensions, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, index.Close()) })
	return func(changes []retrievertest.Change, corpus *retriever.Corpus) retriever.Retriever {
		var entries []vector.Entry
		for _, change := range changes {
			for i, passage := range change.Passages {
				entries = append(entries, vector.Entry{Slot: change.Document.Slots[i], Vector: passage.Vector})
			}
		}
		require.NoError(t, index.Write(corpus.Slots(), entries))
		return index.Snapshot(corpus)
	}
}

func TestContract(t *testing.T) {
	retrievertest.Run(t, func(t *testing.T) retrievertest.Backend { return open(t, retrievertest.Dimensions) })
}

// requireRecall compares the first ten with an exact search's, with no filter and with one that passes half.
func requireRecall(t *testing.T, least float64, vectors, queries [][]float32) {
	const rounding = 5e-5
	f := retrievertest.NewFixture(t, open(t, len(vectors[0])))
	for i, v := range vectors {
		f.Put(fmt.Sprint(i), apitest.Object{"parity": i % 2}, retrievertest.Passage{Vector: v})
	}
	for step, filter := range map[int]apitest.Object{1: nil, 2: {"parity": 0}} {
		found := 0
		for _, q := range queries {
			var exact []float32
			for i := 0; i < len(vectors); i += step {
				exact = append(exact, f32.DotProduct(q, vectors[i]))
			}
			slices.SortFunc(exact, func(a, b float32) int { return cmp.Compare(b, a) })
			hits, err := f.Try(t.Context(), retrievertest.Passage{Vector: q}, 10, filter)
			require.NoError(t, err)
			found += len(slices.DeleteFunc(hits, func(hit retriever.Hit) bool { return hit.Score < float64(exact[9])-rounding }))
		}
		require.GreaterOrEqual(t, float64(found)/float64(10*len(queries)), least, filter)
	}
}

func TestRecallOnRealEmbeddings(t *testing.T) {
	folder := shareddata.Path(t, "judged", "scifact")
	var titles, questions []string
	for doc, err := range (loader.File{Path: eval.CorpusPath(folder)}).Documents() {
		require.NoError(t, err)
		titles = append(titles, doc.Title)
	}
	queries, err := eval.Read(folder)
	require.NoError(t, err)
	for _, q := range queries {
		questions = append(questions, q.Text)
	}
	model, err := local.Open(t.Context(), local.Config{})
	require.NoError(t, err)
	defer model.Close()
	vectors, err := model.EmbedDocuments(t.Context(), append(titles, questions...))
	require.NoError(t, err)
	requireRecall(t, 0.99, vectors[:len(titles)], vectors[len(titles):])
}

func TestRecallOnVectorsThatSuitCodesBadly(t *testing.T) {
	var random *rand.Rand
	for name, shape := range map[string]struct {
		count, dimensions int
		draw              func(i int) float64
	}{
		"few dimensions, several pages and cores": {40_000, 32, func(int) float64 { return random.NormFloat64() }},
		"a narrow cone":             {5000, 500, func(int) float64 { return 5 + random.NormFloat64() }},
		"a few dimensions dominate": {5000, 128, func(i int) float64 { return random.NormFloat64() / float64(1+i*i) }},
		"sparse and positive":       {5000, 256, func(int) float64 { return max(random.NormFloat64()-1.3, 1e-4) }},
	} {
		t.Run(name, func(t *testing.T) {
			random = rand.New(rand.NewPCG(1, 2)) // for each shape, since their order is random
			vectors := make([][]float32, shape.count+40)
			for n := range vectors {
				for i := range shape.dimensions {
					vectors[n] = append(vectors[n], float32(shape.draw(i)))
				}
				f32.Normalize(vectors[n], vectors[n])
			}
			requireRecall(t, 0.97, vectors[40:], vectors[:40])
		})
	}
}

func TestOpeningDropsWhatWasNotCommitted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vectors")
	require.NoError(t, os.WriteFile(path, make([]byte, 3*4+1), 0o600))
	index, err := vector.Open(path, 2, 2)
	require.NoError(t, err)
	require.NoError(t, index.Close())
	_, err = vector.Open(path, 2, 3)
	require.ErrorContains(t, err, "has 8 bytes of the 12 committed")
}
