package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/pipeline"
)

func numbered(n int) (docs []api.Document) {
	for i := range n {
		docs = append(docs, doc(fmt.Sprintf("d%03d", i), fmt.Sprint("document number ", i)))
	}
	return docs
}

func slowOn(word string, delay time.Duration) embeddertest.Hook {
	return func(_ context.Context, texts []string) error {
		if mentions(texts, word) {
			time.Sleep(delay)
		}
		return nil
	}
}

func TestTwoWorkersShareTheWorkAndRepeatNone(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.AckWait, c.Ingest.Concurrency = 2*time.Second, 1 })
	other, config := embeddertest.New(), r.config
	config.Roles, config.Models = pipeline.Ingest, other.Model("fake")
	r.start(config)
	r.fake.Before(slowOn("document", 700*time.Millisecond))
	other.Before(slowOn("document", 700*time.Millisecond))
	require.Equal(t, 10, r.put(numbered(10)...).Documents)
	first, second := r.fake.Take(), other.Take()
	require.Len(t, append(first, second...), 10)
	require.NotEmpty(t, first)
	require.NotEmpty(t, second)
}

func TestASlowDocumentIsProcessedOnceAndStarvesNothing(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.AckWait = 2 * time.Second })
	r.fake.Before(slowOn("glacial", 5*time.Second))
	r.send(doc("slow", "glacial"))
	r.publish("braid.kb.put", `{"id": "broken", "text": `)
	status := r.put(numbered(5)...)
	require.Equal(t, 6, status.Documents)
	require.Equal(t, 1, status.Failed)
	require.Len(t, r.fake.Take(), 6)
}

func TestAFailingEmbedderIsWaitedOut(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.Concurrency = 2 })
	var calls atomic.Int32
	r.fake.Before(func(context.Context, []string) error {
		if calls.Add(1) <= 24 { // six tries and six probes for each of two documents
			return errors.New("connection refused")
		}
		return nil
	})
	status := r.put(numbered(20)...)
	require.Equal(t, 20, status.Documents)
	require.Zero(t, status.Failed)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	r := newRig(t)
	var mu sync.Mutex
	var times []time.Time
	r.fake.Before(func(context.Context, []string) error {
		mu.Lock()
		defer mu.Unlock()
		if times = append(times, time.Now()); len(times) <= 6 {
			return &embedder.BusyError{RetryAfter: 400 * time.Millisecond}
		}
		return nil
	})
	require.Equal(t, 1, r.put(numbered(1)...).Documents)
	for i := range times[1:] {
		require.GreaterOrEqual(t, times[i+1].Sub(times[i]), 400*time.Millisecond)
	}
}

func TestATextThatAloneKeepsFailingIsGivenUp(t *testing.T) {
	r := newRig(t)
	r.fail("poison", errors.New("HTTP 500"))
	r.put(doc("bad", "poison"), doc("good", "water"))
	require.Contains(t, r.status(api.StatusRequest{ID: "bad"}).Failure.Reason, "HTTP 500")
	require.Equal(t, "good", r.found("water"))
}

func TestOneStuckCollectionBlocksNoOther(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.Concurrency = 2 })
	reached, _ := r.hold("document")
	r.send(numbered(10)...)
	<-reached
	r.Client = r.client("other")
	require.Equal(t, 1, r.put(doc("a", "flows")).Documents)
}

func TestAFullBacklogRefusesNewWritesAndLosesNone(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Streams.Backlog = 3 })
	_, release := r.hold("document")
	r.send(numbered(3)...)
	_, err := r.js.Publish(r.ctx, "braid.kb.put", []byte(`{"id": "x", "text": "x"}`))
	require.ErrorContains(t, err, "maximum messages")
	r.publish("braid.other.put", `{"id": "x", "text": "x"}`)
	time.AfterFunc(200*time.Millisecond, release)
	require.Equal(t, 8, r.put(numbered(8)[3:]...).Documents, "our client waits for room")
}

func TestWorkInHandGoesBackWhenAWorkerStops(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.AckWait = time.Hour })
	reached, _ := r.hold("document")
	r.send(numbered(1)...)
	<-reached
	r.restart(func() { r.fake.Before(nil) })
	require.Equal(t, 1, r.settle().Documents)
}

func TestBadWritesAreListedWithReasonAndBodyAndChangeNothing(t *testing.T) {
	r := newRig(t)
	r.put(doc("kept", "the stored text"))
	events, err := r.nc.SubscribeSync("braid.kb.failed")
	require.NoError(t, err)
	cases := []struct {
		op, body, reason string
		headers          []string
	}{
		{"put", `{"id": "kept", "text": "half`, "invalid JSON", nil},
		{"put", `{"text": "no id"}`, `field "id" is missing`, nil},
		{"put", ``, "invalid JSON", nil},
		{"put", `{"id": "kept", "text": "x", "vector": [1, 2]}`, "has 2 dimensions", nil},
		{"put", `{"id": "kept", "chunks": [{"text": "` + strings.Repeat("word ", 65) + `"}]}`, `"chunks.0" has 65 tokens`, nil},
		{"put", "caf\xe9", "not UTF-8", []string{"Braid-Id", "kept", "Content-Type", "text/plain"}},
		{"put", "PNG", `content type "image/png"`, []string{"Braid-Id", "kept", "Content-Type", "image/png"}},
		{"put", "x", `field "id" is 30000 bytes`, []string{"Braid-Id", strings.Repeat(`"`, 30_000)}},
		{"put", "", `has no object "gone"`, []string{"Braid-Object", "gone"}},
		{"put", "{\"id\": \"new\", \"text\": \"x\"}\n{}", "line 2", []string{"Content-Type", "application/x-ndjson"}},
		{"put", strings.Repeat("\x00", 1<<20), "invalid JSON", nil},
		{"delete", `{"id": "kept", "all": true}`, `unknown field "all"`, nil},
	}
	for _, c := range cases {
		sequence := r.publish("braid.kb."+c.op, c.body, c.headers...)
		require.ErrorContains(t, r.WaitFor(r.ctx, sequence), c.reason)
		body, err := r.FailedBody(r.ctx, sequence)
		require.NoError(t, err)
		require.True(t, c.body == string(body), c.reason)

		msg, err := events.NextMsg(patience)
		require.NoError(t, err)
		var event api.Failure
		require.NoError(t, json.Unmarshal(msg.Data, &event))
		require.Equal(t, sequence, event.Sequence)
		require.Contains(t, event.Reason, c.reason)
	}
	listed := 0
	for failure, err := range r.Failures(r.ctx) {
		require.NoError(t, err)
		require.Contains(t, failure.Reason, cases[listed].reason)
		listed++
	}
	require.Len(t, cases, listed)
	require.Equal(t, "the stored text\n", texts(r.search("text")))
}

func TestWritesToAnInvalidCollectionFailAlone(t *testing.T) {
	r := newRig(t)
	reached, release := r.hold("document")
	r.send(numbered(1)...)
	<-reached
	for _, name := range []string{"caf$", "*"} {
		sequence := r.publish("braid."+name+".put", `{"id": "a", "text": "x"}`)
		r.eventually("the write is listed", func() bool {
			reply := r.request("braid."+name+".failure", fmt.Sprintf(`{"sequence": %d}`, sequence))
			return strings.Contains(string(reply.Data), "a name is 1 to 64")
		})
	}
	release()
	status := r.settle()
	require.Equal(t, 1, status.Documents)
	require.Zero(t, status.Failed)
}

func TestFilesAndJSONLinesCanBePutAsTheyAre(t *testing.T) {
	r := newRig(t)
	r.publish("braid.kb.put", "# Title\nsome markdown", "braid-id", "a b.*.>/c", "content-type", "text/markdown; charset=utf-8")
	r.publish("braid.kb.put", "# some plain text", "Braid-Id", "plain", "Content-Type", "text/plain")
	r.publish("braid.kb.put", `{"_id": "x", "text": "some first"}`+"\n"+`{"_id": "y", "text": "some other"}`+"\n"+`{"_id": "x", "text": "some last"}`,
		"Content-Type", "application/x-ndjson")
	require.Equal(t, 4, r.settle().Documents)
	require.Equal(t, "Title", r.search("markdown", mode(api.Keyword)).Hits[0].Title)
	require.Equal(t, "a b.*.>/c", r.found("markdown", mode(api.Keyword)))
	require.Empty(t, r.search("plain", mode(api.Keyword)).Hits[0].Headings)
	require.Equal(t, "some last\n", texts(r.search("first last", mode(api.Keyword))))
}

func TestTheSameDocumentReachesTwoCollections(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"one", "two"} {
		r.Client = r.client(name)
		require.Equal(t, 1, r.put(doc("same", "same text")).Documents)
	}
}
