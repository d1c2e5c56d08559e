package keyword_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
	"github.com/braid/braid/retriever/keyword"
	"github.com/braid/braid/retriever/retrievertest"
)

func open(t *testing.T) retrievertest.Backend {
	index, err := keyword.Open(t.TempDir(), analyzer.English)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, index.Close()) })
	return func(changes []retrievertest.Change, _ *retriever.Corpus) retriever.Retriever {
		var batch keyword.Batch
		for _, change := range changes {
			batch.Remove = append(batch.Remove, change.Removed...)
			var entries []keyword.Entry
			for i, passage := range change.Passages {
				text := keyword.Text{Body: passage.Text}
				if heading, body, found := strings.Cut(passage.Text, "\n"); found {
					text = keyword.Text{Context: heading, Heading: heading, Body: body}
				}
				entries = append(entries, keyword.Entry{Slot: change.Document.Slots[i], Text: text})
			}
			batch.Add = append(batch.Add, entries)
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

type passage = retrievertest.Passage

func TestAChunkScoresTheMeanOfItselfAndItsDocument(t *testing.T) {
	f := retrievertest.NewFixture(t, open(t))
	f.Put("a", nil, passage{Text: "cat bird"}, passage{Text: "fish fish"})
	f.Put("b", nil, passage{Text: "cat bird"}, passage{Text: "dog dog"})
	require.Equal(t, []string{"b#1", "b#0", "a#0"}, f.Find(passage{Text: "cat dog"}, 10, nil))
	hits, err := f.Try(t.Context(), passage{Text: "cat"}, 1, nil)
	require.NoError(t, err)
	require.InEpsilon(t, (math.Log(2)+math.Log(1+0.5/2.5))/2, hits[0].Score, 1e-6)
}

func TestTheSectionThatDefinesANameComesFirst(t *testing.T) {
	f := retrievertest.NewFixture(t, open(t))
	f.Put("mentions", nil, passage{Text: "Tips for --dry-run\nUse --dry-run, and then --dry-run."})
	f.Put("longer", nil, passage{Text: "--dry-run-all\nA dry run of all."})
	f.Put("section", nil, passage{Text: "--dry-run=LEVEL\nPrints each planned step, changes nothing and exits."})
	for _, query := range []string{"--dry-run", "dry run", "what is --dry-run for?"} {
		require.Equal(t, []string{"section#0"}, f.Find(passage{Text: query}, 1, nil), query)
	}
}

func TestARareIdentifierOutweighsTheWordsAroundIt(t *testing.T) {
	f := retrievertest.NewFixture(t, open(t))
	f.Put("chatter", nil, passage{Text: "nightly build breaks"})
	f.Put("code", nil, passage{Text: "call tidy_up first"})
	require.Equal(t, []string{"code#0", "chatter#0"}, f.Find(passage{Text: "the build breaks in tidy_up"}, 10, nil))
}

// Common terms are answered from a cache that keeps evicting.
func TestScoresDoNotDependOnEarlierQueries(t *testing.T) {
	f := retrievertest.NewFixture(t, open(t))
	random := rand.New(rand.NewPCG(1, 1))
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprintf("%cx ", 'a'+random.IntN(26)) + fmt.Sprintf("%cz ", 'a'+random.IntN(26))
		}
		return text
	}
	for i := range 100 {
		f.Put(fmt.Sprint(i), nil, passage{Text: words(30)}, passage{Text: words(20)})
	}
	for range 50 {
		query := passage{Text: words(3)}
		first, err := f.Try(t.Context(), query, 20, nil)
		require.NoError(t, err)
		again, err := f.Try(t.Context(), query, 20, nil)
		require.NoError(t, err)
		require.Len(t, first, 20)
		require.Equal(t, first, again)
	}
}
