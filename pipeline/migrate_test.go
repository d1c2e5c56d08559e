package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/migrate"
	"github.com/braid/braid/pipeline/streams"
)

// twoModels is a source whose default is the first.
type twoModels struct {
	embedder.Source
	second *embedder.Model
}

func (m twoModels) For(ctx context.Context, id embedder.Identity) (*embedder.Model, error) {
	if id == m.second.Identity() {
		return m.second, nil
	}
	return m.Source.For(ctx, id)
}

// newMigratingRig has workers that can also run a model of 16 dimensions, and returns that with the settings of a collection for it.
func newMigratingRig(t *testing.T) (*rig, *embeddertest.Fake, streams.Collection) {
	next := embeddertest.New()
	next.Dimensions = 16
	model := next.Model("next")
	r := newRig(t, func(c *pipeline.Config) { c.Models = twoModels{c.Models, model} })
	return r, next, streams.Collection{Name: "kb", Model: model.Identity(), Chunking: chunker.Config{Size: 32}}
}

func (r *rig) migration() *migrate.Migration {
	return &migrate.Migration{Conn: r.nc, Streams: r.streams(), Models: r.config.Models, Collection: "kb", Log: r.config.Log}
}

func TestAMigrationAndItsRollbackFailNoQueryAndLoseNoWrite(t *testing.T) {
	r, _, settings := newMigratingRig(t)
	r.sendTogether(numbered(100)...)
	r.settle()
	var stopped atomic.Bool
	var users sync.WaitGroup
	defer func() { stopped.Store(true); users.Wait() }()
	want := make([]map[string]string, 3)
	for u := range want {
		want[u] = map[string]string{}
		users.Go(func() {
			for i := 0; !stopped.Load() && !t.Failed(); i++ {
				id, text := fmt.Sprintf("u%d-%d", u, i%7), fmt.Sprintf("word%dx%d", u, i)
				write := func() (uint64, error) { return r.Put(r.ctx, doc(id, text)) }
				if want[u][id] = text; i%5 == 4 {
					text, want[u][id] = fmt.Sprintf("word%dx%d", u, i-7), ""
					write = func() (uint64, error) { return r.Delete(r.ctx, id) }
				}
				sequence, err := write()
				reply, queryErr := r.Query(r.ctx, api.Query{Text: text, Wait: api.Wait{After: sequence, TimeoutMS: 60_000}})
				seen := slices.ContainsFunc(reply.Hits, func(h api.Hit) bool { return h.ID == id && (h.Text == text || want[u][id] == "") })
				if err = errors.Join(err, queryErr); err != nil || len(reply.Degraded) > 0 || seen != (want[u][id] != "") {
					t.Errorf("%s as %q: seen %v, degraded %v, %v", id, want[u][id], seen, reply.Degraded, err)
				}
			}
		})
	}
	users.Go(func() {
		for ; !stopped.Load() && !t.Failed(); time.Sleep(time.Millisecond) {
			if reply, err := r.Query(r.ctx, api.Query{Text: "document number 7"}); err != nil || len(reply.Hits) < 10 || len(reply.Degraded) > 0 {
				t.Errorf("a plain query: %v, %v", reply.Degraded, err)
			}
		}
	})

	m := r.migration()
	require.NoError(t, m.Begin(r.ctx, settings))
	for _, model := range []string{"next", "fake", "next"} {
		require.NoError(t, m.Switch(r.ctx))
		require.Equal(t, model, r.status(api.StatusRequest{ID: "any"}).Settings.Embedder)
	}
	require.NoError(t, m.Drop(r.ctx))
	stopped.Store(true)
	users.Wait()
	for _, documents := range want {
		require.Len(t, documents, 7)
		for id, text := range documents {
			got, _ := r.Get(r.ctx, api.GetRequest{ID: id})
			require.Equal(t, text, got.Text, id)
		}
	}
	require.Zero(t, r.confirmed().Failed)
	require.Empty(t, r.check(false))
}

func TestAnInterruptedMigrationResumesWithoutEmbeddingAgain(t *testing.T) {
	r, next, settings := newMigratingRig(t)
	r.sendTogether(numbered(200)...)
	r.settle()
	killed, kill := context.WithCancel(r.ctx)
	first := r.migration()
	first.Progress = func(int, int) { kill() }
	require.NoError(t, first.Begin(r.ctx, settings))
	require.ErrorIs(t, first.Switch(killed), context.Canceled)
	require.Equal(t, "fake", r.status(api.StatusRequest{}).Settings.Embedder)
	require.Equal(t, 64, r.search("document", `"standby": true`).Total)

	next.Take()
	second := r.migration()
	require.NoError(t, second.Begin(r.ctx, settings))
	require.NoError(t, second.Switch(r.ctx))
	require.Len(t, next.Take(), 200-64)
}

func TestWorkersEndASwitchThatWasKilledHalfway(t *testing.T) {
	r, _, settings := newMigratingRig(t)
	r.put(doc("a", "tide"))
	require.NoError(t, r.migration().Begin(r.ctx, settings))
	s := r.streams()
	g, err := s.Generations(r.ctx, "kb")
	require.NoError(t, err)
	g.Switching = time.Now().Add(time.Second - streams.SwitchLease)
	require.NoError(t, s.SetOpen(r.ctx, g.Collection, false))
	require.NoError(t, s.Update(r.ctx, &g))
	require.Equal(t, "a", r.found("tide"))
	require.Equal(t, 2, r.put(doc("b", "moon")).Documents)
	require.ErrorIs(t, s.Update(r.ctx, &g), streams.ErrConflict, "were it only slow, it could no longer switch")
}

func TestAWorkerWithoutTheNewModelStopsAMigration(t *testing.T) {
	r, _, settings := newMigratingRig(t)
	r.put(doc("a", "tide"))
	r.start(pipeline.Config{Models: r.fake.Model("fake"), Roles: pipeline.Ingest, Log: r.config.Log})
	require.NoError(t, r.migration().Begin(r.ctx, settings))
	require.ErrorContains(t, r.migration().Switch(r.ctx), "is not ready")
}

func TestHitsCarryTheirPages(t *testing.T) {
	r := newRig(t)
	r.put(api.Document{ID: "book", Text: "# One\ntide\n# Two\nmoon and\nsun", Pages: []int{0, 11, 11, 26}})
	hit := r.search("moon").Hits[0]
	require.Equal(t, []int{3, 4}, []int{hit.Page, hit.LastPage})
}
