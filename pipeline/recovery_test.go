package pipeline_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/streams"
)

func (r *rig) indexFile(parts ...string) string {
	return filepath.Join(append([]string{r.config.Folder, r.collection().Generation}, parts...)...)
}

func TestANewWorkerCatchesUpBeforeItAnswers(t *testing.T) {
	r := newRig(t)
	r.put(numbered(100)...)
	for _, d := range numbered(10) {
		r.remove(d.ID)
	}
	want := r.search("document number 42", `"limit": 100`).Hits
	require.Len(t, want, 90)
	_, err := pipeline.Start(r.ctx, r.connect(), r.config)
	require.ErrorContains(t, err, "another worker is using the indexes")

	for _, lazy := range []bool{false, true} {
		r.fake.Take()
		r.restart(func() { r.config.Folder, r.config.Lazy = t.TempDir(), lazy })
		require.Equal(t, want, r.search("document number 42", `"limit": 100`).Hits)
		require.Empty(t, r.fake.Take(), "an index is built without the model")
	}
}

func TestRecordsReplacedDuringReplayAreNotMissed(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Roles = pipeline.Ingest })
	docs := numbered(40)
	for i := range docs {
		docs[i].Text += strings.Repeat(" ", 500_000) // so that a replay takes several pulls and batches
	}
	r.send(docs...)
	inbox := r.streams().Inbox
	require.NoError(t, inbox.Await(r.ctx, "kb", r.last))
	done := make(chan struct{})
	defer func() { <-done }()
	go func() {
		defer close(done)
		for i := range 40 {
			if _, err := r.Put(r.ctx, docs[39-i]); err != nil {
				t.Error(err)
			}
		}
	}()
	config := r.config
	config.Roles = pipeline.Query
	r.start(config)
	require.Equal(t, 40, r.search("document", mode(api.Keyword)).Total)
}

func TestADamagedIndexIsBuiltAgainFromTheLog(t *testing.T) {
	r := newRig(t)
	r.put(numbered(30)...)
	want := r.search("document number 7").Hits
	for name, damage := range map[string]func() error{
		"vectors cut short": func() error { return os.Truncate(r.indexFile("vectors.i16"), 100) },
		"no keyword index":  func() error { return os.RemoveAll(r.indexFile("keyword")) },
		"garbled root": func() error {
			return os.WriteFile(r.indexFile("keyword", "root.bolt"), bytes.Repeat([]byte("x"), 1<<16), 0o600)
		},
		"empty segments": func() error {
			segments, err := filepath.Glob(r.indexFile("keyword", "*.zap"))
			for _, segment := range segments {
				require.NoError(t, os.Truncate(segment, 10))
			}
			return err
		},
	} {
		r.fake.Take()
		r.restart(func() { require.NoError(t, damage()) })
		require.Equal(t, want, r.search("document number 7").Hits, name)
		require.Empty(t, r.fake.Take())
	}
}

func TestACrashBetweenTheVectorFileAndBleveChangesNothing(t *testing.T) {
	r := newRig(t)
	r.put(numbered(10)...)
	r.remove("d001") // frees a slot for the lost batch to write to
	before := filepath.Join(t.TempDir(), "keyword")
	r.restart(func() { require.NoError(t, os.CopyFS(before, os.DirFS(r.indexFile("keyword")))) })
	r.put(doc("d002", sections("replaced", "and", "longer")), doc("new", "document added"))
	want := r.search("replaced document", `"limit": 20`).Hits
	r.restart(func() {
		require.NoError(t, os.RemoveAll(r.indexFile("keyword")))
		require.NoError(t, os.Rename(before, r.indexFile("keyword")))
	})
	require.Equal(t, want, r.search("replaced document", `"limit": 20`).Hits)
}

func TestRepeatedUpdatesDoNotGrowTheVectorFileOrTheLog(t *testing.T) {
	r := newRig(t)
	for i := range 30 {
		r.put(doc("d", sections(fmt.Sprint("a", i), fmt.Sprint("b", i))))
	}
	info, err := os.Stat(r.indexFile("vectors.i16"))
	require.NoError(t, err)
	require.LessOrEqual(t, info.Size(), int64(6*4*r.fake.Dimensions))
	log, err := r.js.Stream(r.ctx, "BRAID_LOG_"+r.collection().Generation)
	require.NoError(t, err)
	require.EqualValues(t, 1, log.CachedInfo().State.Msgs)
}

func TestAWorkerThatCannotReachItsLogStopsAnswering(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Staleness = 200 * time.Millisecond })
	r.put(doc("a", "tide tables"))
	require.NoError(t, r.js.DeleteStream(r.ctx, "BRAID_LOG_"+r.collection().Generation))
	r.eventually("the worker refuses", func() bool {
		_, err := r.try("tide")
		return err != nil
	})
}

func TestADropThatWasCutShortKeepsNoWorkerFromStarting(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "otter"))
	r.restart(func() { require.NoError(t, r.streams().Discard(r.ctx, r.collection())) })
	require.NoError(t, r.streams().Drop(r.ctx, "kb"))
	r.restart(func() {})
	r.put(doc("b", "otter"))
	require.Equal(t, "b", r.found("otter"))
}

func TestAnotherModelIsRefusedAtStartup(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide tables"))
	r.stop()
	wide := embeddertest.New()
	wide.Dimensions = 64
	for _, model := range []*embedder.Model{
		wide.Model("fake"),
		r.fake.Model("other"),
		embedder.New(embedder.Identity{Name: "fake", Dimensions: 32, DocumentPrefix: "D: "}, r.fake),
	} {
		r.config.Models = model
		_, err := pipeline.Start(r.ctx, r.connect(), r.config)
		require.ErrorContains(t, err, "built with fake (32 dimensions), but the embedder is "+model.Identity().String())
	}
}

func TestBadChunkSettingsAreRefusedAtStartup(t *testing.T) {
	r := newRig(t)
	r.stop()
	for settings, want := range map[[2]int]string{{50, 50}: "chunk overlap", {50, 60}: "chunk overlap", {0, 0}: "chunk size", {65, 0}: "reads only 64"} {
		r.config.Ingest.ChunkSize, r.config.Ingest.ChunkOverlap = &settings[0], settings[1]
		_, err := pipeline.Start(r.ctx, r.connect(), r.config)
		require.ErrorContains(t, err, want)
	}
}

func TestDataOfAnUnknownFormatIsRefusedUntouched(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide tables"))
	r.stop()
	describe := func() (all []jetstream.StreamInfo) {
		for info := range r.js.ListStreams(r.ctx).Info() {
			all = append(all, jetstream.StreamInfo{Config: info.Config, State: jetstream.StreamState{Msgs: info.State.Msgs}})
		}
		return all
	}
	catalog, err := r.js.Stream(r.ctx, "BRAID_CATALOG")
	require.NoError(t, err)
	config := catalog.CachedInfo().Config
	config.Metadata["braid.format"] = "99"
	_, err = r.js.UpdateStream(r.ctx, config)
	require.NoError(t, err)
	before := describe()
	_, err = pipeline.Start(r.ctx, r.connect(), r.config)
	require.ErrorIs(t, err, streams.ErrFormat)
	require.ErrorContains(t, err, `format "99"`)
	require.Equal(t, before, describe())
}
