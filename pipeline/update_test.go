package pipeline_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/streams"
)

func TestAShrinkingDocumentLosesItsOldChunks(t *testing.T) {
	r := newRig(t)
	require.Equal(t, 3, r.put(doc("guide", sections("open the app", "sign in", "fax the walrus form"))).Chunks)
	require.Equal(t, 1, r.put(doc("guide", "email the walrus-free form")).Chunks)
	for _, m := range allModes {
		require.Equal(t, "email the walrus-free form\n", texts(r.search("walrus fax app", mode(m))))
	}
}

func TestAnEarlierTextCanBePutAgain(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{"We close at 17:00", "We close at 19:00", "We close at 17:00"} {
		require.Equal(t, text+"\n", texts(r.search("close", fmt.Sprint(`"after": `, r.send(doc("hours", text))))))
	}
}

func TestAnUnchangedPutStillBeatsASlowerEarlierOne(t *testing.T) {
	r := newRig(t)
	r.put(doc("hours", "We close at 17:00"))
	reached, release := r.hold("19:00")
	r.send(doc("hours", "We close at 19:00"))
	<-reached
	require.NoError(t, r.WaitFor(r.ctx, r.send(doc("hours", "We close at 17:00"))))
	release()
	r.settle()
	require.Equal(t, "We close at 17:00\n", texts(r.search("close")))
}

func TestAReplacedChunkGetsItsOwnVectorAndAKeptOneStays(t *testing.T) {
	r := newRig(t)
	r.put(doc("faq", sections("pruning apple trees", "quince jam")))
	r.put(doc("faq", sections("pruning apple trees", "renewing a passport")))
	for _, m := range allModes {
		all := texts(r.search("pruning quince passport", mode(m)))
		require.Contains(t, all, "pruning")
		require.Contains(t, all, "passport")
		require.NotContains(t, all, "quince")
	}
	best := r.search("Part\n# Part\nrenewing a passport", mode(api.Vector)).Hits[0]
	require.Equal(t, 1, best.Chunk)
	require.InDelta(t, 1, best.Score, 1e-5)
}

func TestTheOldVersionIsServedUntilTheNewOneIsWhole(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.BatchSize = 2 })
	r.put(doc("policy", sections("amber one", "amber two", "amber three", "amber four")))
	reached, release := r.hold("cobalt three")
	sequence := r.send(doc("policy", sections("cobalt one", "cobalt two", "cobalt three", "cobalt four")))
	<-reached
	for _, m := range allModes {
		require.Equal(t, 4, strings.Count(texts(r.search("amber cobalt", mode(m))), "amber"))
	}
	status := r.status(api.StatusRequest{ID: "policy"})
	require.Equal(t, api.Pending, status.State)
	require.Less(t, status.Document.Sequence, sequence)
	require.Equal(t, api.Pending, r.status(api.StatusRequest{Sequence: sequence}).State)

	release()
	r.eventually("the new version is served", func() bool {
		all := texts(r.search("amber cobalt"))
		require.Contains(t, []int{0, 4}, strings.Count(all, "cobalt"))
		require.Equal(t, 4, strings.Count(all, "cobalt")+strings.Count(all, "amber"))
		return strings.Contains(all, "cobalt")
	})
}

func TestNoReplyMixesVersionsWhileSlotsAreReused(t *testing.T) {
	r := newRig(t)
	version := func(n int) api.Document {
		var parts []string
		for i := range 1 + n%4 {
			parts = append(parts, fmt.Sprintf("marker part%d of%d v%d", i, 1+n%4, n))
		}
		return doc("d", sections(parts...), fmt.Sprintf(`{"v": %d}`, n))
	}
	r.put(version(0))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := range 40 {
			if sequence, err := r.Put(r.ctx, version(n)); err != nil || r.WaitFor(r.ctx, sequence) != nil {
				t.Errorf("version %d was not stored: %v", n, err)
			}
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		reply := r.search("marker")
		n := int(reply.Hits[0].Metadata.Fields()[0].Value.Number)
		require.Len(t, reply.Hits, 1+n%4)
		for _, hit := range reply.Hits {
			require.Equal(t, version(n).Text[hit.Start:hit.End], hit.Text)
			require.NotNil(t, hit.Vector)
			require.NotNil(t, hit.Keyword)
		}
	}
}

func TestARejectedDocumentIsListedAndCanBePutAgain(t *testing.T) {
	r := newRig(t)
	r.put(doc("memo", "first draft"))
	r.fail("otter", embedder.Reject(errors.New("no otters")))
	require.Equal(t, 1, r.put(doc("memo", "otter budget")).Failed)
	status := r.status(api.StatusRequest{ID: "memo"})
	require.Equal(t, api.Failed, status.State)
	require.Contains(t, status.Failure.Reason, "no otters")
	require.Equal(t, "first draft\n", texts(r.search("draft")))

	r.fake.Before(nil)
	require.Zero(t, r.put(doc("memo", "otter budget")).Failed)
	require.Equal(t, api.Indexed, r.status(api.StatusRequest{ID: "memo"}).State)
	for _, m := range allModes {
		require.Equal(t, "otter budget\n", texts(r.search("otter", mode(m))))
	}
}

func TestOnlyChangedChunksAreEmbeddedAgain(t *testing.T) {
	r := newRig(t)
	var parts []string
	for i := range 10 {
		parts = append(parts, fmt.Sprint("section ", i))
	}
	embedded := func(metadata string) int {
		r.put(doc("d", sections(parts...), metadata))
		return len(r.fake.Take())
	}
	require.Equal(t, 10, embedded(`{"tag": "old"}`))
	require.Zero(t, embedded(`{"tag": "old"}`))
	parts[3] = "edited section"
	require.Equal(t, 1, embedded(`{"tag": "old"}`))
	require.Zero(t, embedded(`{"tag": "new"}`))
	for _, m := range allModes {
		require.Len(t, r.search("section", mode(m), `"filter": {"tag": "new"}`).Hits, 10)
		require.Empty(t, r.search("section", mode(m), `"filter": {"tag": "old"}`).Hits)
	}
}

func TestADeleteOvertakesItsPutAndHolds(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.Concurrency = 1 })
	reached, release := r.hold("heron")
	sequence := r.send(doc("draft", "heron launch plan"))
	r.send(doc("waiting", "behind it"))
	<-reached
	r.remove("draft") // returns although the puts are stuck
	release()
	require.Equal(t, 1, r.settle().Documents)

	late := &streams.Record{ID: "draft", Order: streams.Order{Epoch: 1, Sequence: sequence}}
	require.NoError(t, r.recordLog().Commit(r.ctx, streams.Change{Record: late}), "as a redelivery of the put would")
	require.Equal(t, api.Deleted, r.status(api.StatusRequest{ID: "draft"}).State)
	require.Equal(t, "waiting", r.found("heron"))

	r.put(doc("draft", "heron launch plan"))
	require.Equal(t, "draft", r.found("heron", mode(api.Keyword)))
}

func TestADeletedDocumentStaysGoneAfterRestartAndRebuild(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "badger permits north", `{"k": 1}`), doc("b", "badger permits south", `{"k": 1}`))
	r.remove("a")
	for _, between := range []func(){func() {}, func() { r.config.Folder = t.TempDir() }, func() {}} {
		for _, m := range allModes {
			require.Equal(t, "b", r.found("badger", mode(m)))
			require.Equal(t, "b", r.found("badger", mode(m), `"filter": {"k": 1}`))
		}
		r.restart(between)
	}
}

func TestDeletingFromAnUnknownCollectionCreatesNone(t *testing.T) {
	r := newRig(t)
	r.remove("nothing")
	require.False(t, r.settle().Exists)
	_, err := r.try("anything")
	require.Equal(t, api.NotFound, api.CodeOf(err))
}

func TestAfterWaitsForEveryEarlierWrite(t *testing.T) {
	r := newRig(t)
	reached, release := r.hold("slow")
	r.send(doc("first", "slow tortoise"))
	<-reached
	sequence := r.send(doc("second", "quick tortoise"))
	require.NoError(t, r.WaitFor(r.ctx, sequence))
	after := fmt.Sprint(`"after": `, sequence)
	_, err := r.try("tortoise", after, `"timeout_ms": 100`)
	require.Equal(t, api.Timeout, api.CodeOf(err))
	release()
	require.Equal(t, "first second", r.found("tortoise", after, mode(api.Keyword)))
}

func TestANewInboxStartsAHigherEpoch(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.put(doc("d", "old text"))
	}
	require.NoError(t, r.js.DeleteStream(r.ctx, api.InboxStream))
	r.eventually("the worker makes a new inbox", func() bool {
		_, err := r.js.Stream(r.ctx, api.InboxStream)
		return err == nil
	})
	r.last = 0
	require.EqualValues(t, 1, r.send(doc("d", "new text")))
	r.settle()
	require.Equal(t, "new text\n", texts(r.search("text")))
}
