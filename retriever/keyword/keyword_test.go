package keyword_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/keyword"
	"github.com/braid/braid/retriever/retrievertest"
)

func open(t *testing.T) retrievertest.Backend {
	index, err := keyword.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, index.Close()) })
	return func(changes []retrievertest.Change, _ *retriever.Corpus) retriever.Retriever {
		var batch keyword.Batch
		for _, change := range changes {
			batch.Remove = append(batch.Remove, change.Removed...)
			for i, passage := range change.Passages {
				batch.Add = append(batch.Add, keyword.Entry{Slot: change.Document.Slots[i], Text: passage.Text})
			}
		}
		require.NoError(t, index.Apply(batch))
		snapshot, err := index.Snapshot()
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, snapshot.Close()) })
		return snapshot
	}
}

func TestContract(t *testing.T) { retrievertest.Run(t, open) }

func TestScoresAreTextbookBM25OverLiveChunks(t *testing.T) {
	f := retrievertest.NewFixture(t, open(t))
	f.Put("gone", nil, retrievertest.Passage{Text: "cat cat cat dog dog dog dog dog"})
	f.Put("a", nil, retrievertest.Passage{Text: "the cat and the cats chase dogs"})
	require.Len(t, f.Find(retrievertest.Passage{Text: "cat"}, 10, nil), 2)
	f.Put("gone", nil)
	f.Put("b", nil, retrievertest.Passage{Text: "dog"})
	f.Put("c", nil, retrievertest.Passage{Text: "bird fish"})

	const chunks, averageLength = 3, (4 + 1 + 2) / 3.0
	bm25 := func(holders, frequency, length float64) float64 {
		return math.Log(1+(chunks-holders+0.5)/(holders+0.5)) * frequency * 2.2 / (frequency + 1.2*(0.25+0.75*length/averageLength))
	}
	hits, err := f.Try(t.Context(), retrievertest.Passage{Text: "the cat or dog"}, 10, nil)
	require.NoError(t, err)
	require.Len(t, hits, 2)
	require.InEpsilon(t, bm25(1, 2, 4)+bm25(2, 1, 4), hits[0].Score, 1e-6)
	require.InEpsilon(t, bm25(2, 1, 1), hits[1].Score, 1e-6)
}
