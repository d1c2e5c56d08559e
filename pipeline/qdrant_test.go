package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
)

func newQdrantRig(t *testing.T, tweaks ...tweak) *rig {
	if !onQdrant {
		t.Skip("runs with the suite's second pass")
	}
	return newRig(t, tweaks...)
}

func shortGrace(c *pipeline.Config) { c.Staleness = 500 * time.Millisecond }

func (r *rig) qdrantCollection() *qdrant.Collection {
	feed, err := r.streams().Feed(r.ctx, r.collection().Generation)
	require.NoError(r, err)
	return r.config.Qdrant.Collection(feed.Name)
}

// points returns -1 while Qdrant cannot be read.
func (r *rig) points() (n int) {
	if r.qdrantCollection().Scan(r.ctx, func(qdrant.Point) { n++ }) != nil {
		return -1
	}
	return n
}

func TestMovingToQdrantEmbedsNothingAndChangesNoResult(t *testing.T) {
	var server *qdrant.Server
	r := newQdrantRig(t, func(c *pipeline.Config) { server, c.Qdrant = c.Qdrant, nil })
	r.put(numbered(300)...)
	want := r.search("document number 7", `"limit": 200`).Hits
	r.fake.Take()
	r.restart(func() { r.config.Qdrant = server })
	r.confirmed()
	require.Equal(t, 300, r.points())
	require.Equal(t, want, r.search("document number 7", `"limit": 200`).Hits)
	require.Empty(t, r.fake.Take())
}

func TestWhileQdrantIsDownDeletesTakeEffectAndQueriesSaySo(t *testing.T) {
	r := newQdrantRig(t, shortGrace)
	r.put(doc("old", "lynx tariff"), doc("kept", "lynx permit"))
	r.proxy.Cut(true)
	r.remove("old")
	require.NoError(t, r.WaitFor(r.ctx, r.send(doc("new", "lynx census"))))
	for _, m := range []api.Mode{api.Vector, api.Hybrid} {
		reply, err := r.try("lynx census", mode(m))
		require.NoError(t, err)
		require.Equal(t, "new kept", ids(reply))
		require.Equal(t, "qdrant", reply.Degraded[0].Source)
	}
	_, err := r.try("lynx", `"allow_degraded": false`)
	require.Equal(t, api.Unavailable, api.CodeOf(err))

	r.proxy.Cut(false)
	r.confirmed()
	r.eventually("the deleted document's point is gone", func() bool { return r.points() == 2 })
}

func TestOldPointsStayForTheGracePeriodAndDoNotUseUpCandidates(t *testing.T) {
	r := newQdrantRig(t)
	r.fake.Place("query", 1)
	for i := range 30 {
		r.fake.Place(fmt.Sprint("near", i), 1, 0.1)
		r.put(doc("hot", fmt.Sprint("near", i)))
	}
	r.put(doc("hot", "far away"), doc("other", "elsewhere"))
	require.Equal(t, 32, r.points())
	require.Len(t, r.search("query", mode(api.Vector), `"candidates": {"vector": 2}`).Hits, 2)
}

func TestADocumentThatNeverRestsStillLosesItsOldPoints(t *testing.T) {
	r := newQdrantRig(t, shortGrace)
	versions := 0
	r.eventually("points are pruned", func() bool {
		versions++
		r.put(doc("hot", fmt.Sprint("version ", versions)))
		return r.points() <= versions/2
	})
}

func TestALostQdrantCollectionIsFilledAgainWithoutTheModel(t *testing.T) {
	r := newQdrantRig(t)
	r.put(numbered(20)...)
	want := r.search("document number 7").Hits
	r.fake.Take()
	lost := r.qdrantCollection()
	require.NoError(t, lost.Drop(r.ctx))
	reply, err := r.try("document number 7")
	require.NoError(t, err)
	require.Equal(t, want, reply.Hits)
	require.Contains(t, reply.Degraded[0].Reason, "is gone")

	r.eventually("a new collection is filled", func() bool { return r.qdrantCollection().Name != lost.Name && r.points() == 20 })
	r.confirmed()
	require.Equal(t, want, r.search("document number 7").Hits)
	require.Empty(t, r.fake.Take())
}

func TestCheckMendsQdrant(t *testing.T) {
	r := newQdrantRig(t)
	r.put(numbered(20)...)
	require.Empty(t, r.check(false))
	stray := qdrant.Version{Key: streams.DocumentKey("nobody"), Number: 999, Vectors: [][]float32{r.fake.Vector("x")}}
	require.NoError(t, r.qdrantCollection().Add(r.ctx, []qdrant.Version{stray}))
	require.Equal(t, []string{"1 points in Qdrant belong to no current document"}, r.check(true))
	require.Equal(t, 20, r.points())

	r.search("document") // its vector is cached from here on
	r.fake.Take()
	require.NoError(t, r.qdrantCollection().Remove(r.ctx, []qdrant.PointID{qdrant.NewPointID(3, 0)}))
	require.Len(t, r.search("document", mode(api.Vector), `"limit": 50`).Hits, 19, "Qdrant is what proposes the candidates")
	require.Equal(t, []string{"1 chunks are missing from Qdrant, or differ"}, r.check(true))
	r.confirmed()
	require.Empty(t, r.check(false))
	require.Len(t, r.search("document", mode(api.Vector), `"limit": 50`).Hits, 20)
	require.Empty(t, r.fake.Take())
}
