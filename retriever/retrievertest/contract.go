// Package retrievertest is the contract that every retriever back end has to pass.
package retrievertest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tphakala/simd/f32"
	"pgregory.net/rapid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/api/apitest"
	"github.com/braid/braid/retriever"
)

// Dimensions is the size of the contract's vectors.
const Dimensions = 16

// A Passage is what a chunk holds.
type Passage struct {
	Text   string
	Vector []float32
}

// A Change is one version of a document, with the slots that the version before it held.
type Change struct {
	ID       string
	Version  uint64
	Removed  []retriever.Slot
	Document *retriever.Document // nil for a delete
	Passages []Passage
}

// A Backend stores changes, and returns a retriever for the corpus that they lead to.
type Backend func(changes []Change, corpus *retriever.Corpus) retriever.Retriever

// Run checks a back end. open returns an empty one.
func Run(t *testing.T, open func(t *testing.T) Backend) {
	for name, check := range map[string]func(*Fixture){
		"an empty index has no hits":             checkEmpty,
		"replaced and deleted chunks are gone":   checkUpdates,
		"ties break by id, at the cut too":       checkTies,
		"the filter applies before the cut":      checkFilterFirst,
		"random filters match a plain reference": checkRandomFilters,
		"a cancelled search fails":               checkCancel,
	} {
		t.Run(name, func(t *testing.T) { check(NewFixture(t, open(t))) })
	}
}

// A Fixture drives a back end as a query worker would.
type Fixture struct {
	*testing.T
	backend Backend
	table   *retriever.Table
	version uint64
	changes []Change
	corpus  *retriever.Corpus
	search  retriever.Retriever
}

// NewFixture returns a fixture for an empty back end.
func NewFixture(t *testing.T, backend Backend) *Fixture {
	return &Fixture{T: t, backend: backend, table: retriever.NewTable(0, nil)}
}

// Put replaces a document, or deletes it if it has no passages. It takes effect with the next search.
func (f *Fixture) Put(id string, fields apitest.Object, passages ...Passage) {
	metadata, err := api.NewMetadata(fields)
	require.NoError(f, err)
	f.version++
	change := Change{ID: id, Version: f.version, Removed: f.table.Remove(id), Passages: passages}
	if len(passages) > 0 {
		change.Document = &retriever.Document{Summary: api.Summary{ID: id, Metadata: metadata, Chunks: len(passages)}, Version: f.version}
		f.table.Add(change.Document)
	}
	f.changes = append(f.changes, change)
}

// Try runs a search.
func (f *Fixture) Try(ctx context.Context, near Passage, limit int, conditions apitest.Object) ([]retriever.Hit, error) {
	if f.search == nil || len(f.changes) > 0 {
		f.corpus = f.table.Corpus()
		f.search = f.backend(f.changes, f.corpus)
		for _, change := range f.changes {
			f.table.Recycle(change.Removed)
		}
		f.changes = nil
	}
	filter, err := api.NewFilter(conditions)
	require.NoError(f, err)
	return f.search.Retrieve(ctx, retriever.Query{Corpus: f.corpus, Text: near.Text, Vector: near.Vector, Filter: filter, Limit: limit})
}

// Find returns the names of a search's hits, as id#chunk.
func (f *Fixture) Find(near Passage, limit int, conditions apitest.Object) []string {
	hits, err := f.Try(f.Context(), near, limit, conditions)
	require.NoError(f, err)
	require.True(f, slices.IsSortedFunc(hits, func(a, b retriever.Hit) int { return cmp.Compare(b.Score, a.Score) }))
	names := []string{}
	for _, hit := range hits {
		chunk := f.corpus.Chunk(hit.Slot)
		names = append(names, fmt.Sprint(chunk.Document.ID, "#", chunk.Number))
	}
	return names
}

// topic returns a passage that matches every other a little, and those of its own topic best.
func topic(n int) Passage {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	vector := make([]float32, Dimensions)
	for i := range vector {
		vector[i] = float32(random.NormFloat64())
	}
	f32.Normalize(vector, vector)
	return Passage{Text: fmt.Sprint("common topic", n), Vector: vector}
}

func checkEmpty(f *Fixture) { require.Empty(f, f.Find(topic(1), 10, nil)) }

func checkUpdates(f *Fixture) {
	f.Put("a", nil, topic(1), topic(2), topic(3))
	f.Put("b", nil, topic(4))
	require.Equal(f, []string{"a#2"}, f.Find(topic(3), 1, nil))
	for range 3 {
		f.Put("a", nil, topic(5))
		require.Equal(f, []string{"a#0", "b#0"}, f.Find(topic(5), 10, nil))
	}
	f.Put("b", nil)
	require.Equal(f, []string{"a#0"}, f.Find(topic(4), 1, nil))
}

func checkTies(f *Fixture) {
	for i := 59; i >= 10; i-- {
		f.Put(fmt.Sprint("d", i), nil, topic(1), topic(1))
	}
	require.Equal(f, []string{"d10#0", "d10#1", "d11#0"}, f.Find(topic(1), 3, nil))
}

func checkFilterFirst(f *Fixture) {
	for i := range 200 {
		f.Put(fmt.Sprint("red", i), apitest.Object{"team": "red"}, topic(1))
	}
	f.Put("blue", apitest.Object{"team": "blue"}, topic(2))
	require.Equal(f, []string{"blue#0"}, f.Find(topic(1), 10, apitest.Object{"team": "blue"}))
}

func checkRandomFilters(f *Fixture) {
	all := map[string]apitest.Object{}
	for i := range 80 {
		id := fmt.Sprint("d", i)
		all[id+"#0"] = apitest.Metadata().Example(i)
		f.Put(id, all[id+"#0"], topic(i))
	}
	rapid.Check(f.T, func(t *rapid.T) {
		filter := apitest.Filter(2).Draw(t, "filter")
		want := slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool { return !apitest.Matches(filter, all[name]) })
		require.ElementsMatch(t, want, f.Find(topic(0), len(all), filter))
	})
}

func checkCancel(f *Fixture) {
	f.Put("a", nil, topic(1))
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	_, err := f.Try(ctx, topic(1), 10, nil)
	require.ErrorIs(f, err, context.Canceled)
}
