package pipeline_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
)

func TestAFailedSideDegradesTheReplyOrFailsItOnRequest(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide tables"))
	r.hold("tide")
	reply, err := r.try("tide", `"timeout_ms": 1000`)
	require.NoError(t, err)
	require.Equal(t, "a", ids(reply))
	require.Equal(t, []api.Degradation{{Source: "vector", Reason: "the vector side did not answer within 1s"}}, reply.Degraded)
	_, err = r.try("tide", `"timeout_ms": 300, "allow_degraded": false`)
	require.Equal(t, api.Timeout, api.CodeOf(err))

	r.fail("tide", errors.New("out of order"))
	reply, err = r.try("tide")
	require.NoError(t, err)
	require.Contains(t, reply.Degraded[0].Reason, "out of order")
	_, err = r.try("tide", mode(api.Vector))
	require.Equal(t, api.Unavailable, api.CodeOf(err))
}

func TestRequestsRunSideBySideUpToTheCapacity(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Capacity = 8 })
	r.put(doc("a", "tide tables"))
	_, release := r.hold("slow")
	replies, err := r.nc.SubscribeSync(nats.NewInbox())
	require.NoError(t, err)
	ask := func(times int) {
		for range times {
			require.NoError(t, r.nc.PublishRequest("braid.kb.query", replies.Subject, []byte(`{"query": "slow tide", "timeout_ms": 60000}`)))
		}
	}
	next := func() string {
		msg, err := replies.NextMsg(patience)
		require.NoError(t, err)
		return string(msg.Data)
	}
	ask(4)
	require.Equal(t, "a", r.found("tide"))
	ask(5)
	require.Contains(t, next(), `"code":"overloaded"`)
	release()
	require.Equal(t, "a", func() string {
		for {
			if reply := next(); !strings.Contains(reply, "overloaded") {
				return reply[len(`{"hits":[{"id":"`):][:1]
			}
		}
	}())
}

func TestErrorsCarryTheMicroHeadersAndTheWorkerLivesOn(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide tables"))
	for _, c := range [][4]string{
		{"braid.kb.query", `{"query": "x", "filters": {}}`, "400", `unknown field "filters"; did you mean "filter"?`},
		{"braid.kb.query", `{"query": "x", "a\r\nb: c": 1}`, "400", `unknown field "a\r\nb: c"`},
		{"braid.kb.query", ` `, "400", `field "query" is missing or empty`},
		{"braid.kb.get", `{"id": "b"}`, "404", `has no document "b"`},
		{"braid.kb.get", `{"id": "a", "offset": 99}`, "400", `field "offset"`},
		{"braid.kb.list", `{"limit": -1}`, "400", `field "limit"`},
		{"braid.kb.status", `[]`, "400", `must be a JSON object`},
		{"braid.kb.failure", `{"sequence": 1}`, "404", `no failed write`},
		{"braid.nope.query", `x`, "404", `collection "nope" does not exist`},
		{"braid.*.query", `x`, "400", `a name is 1 to 64`},
	} {
		msg := r.request(c[0], c[1])
		var body api.ErrorReply
		require.NoError(t, json.Unmarshal(msg.Data, &body))
		require.Contains(t, body.Error.Message, c[3])
		require.Equal(t, body.Error.Message, msg.Header.Get(micro.ErrorHeader))
		require.Equal(t, c[2], msg.Header.Get(micro.ErrorCodeHeader))
	}
	require.Equal(t, "a", r.found("tide"))
	require.Contains(t, string(r.request("$SRV.INFO.braid", "").Data), "braid.*.query")
}

func TestAReplySubjectCannotAimAWorkerAtAnotherCollection(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide tables"))
	heard, err := r.nc.SubscribeSync("braid.*.inbox.>")
	require.NoError(t, err)
	for _, to := range []string{"braid.victim.put", "braid.victim.inbox.1", "braid.kb.inbox.1"} {
		require.NoError(t, r.nc.PublishRequest("braid.kb.get", to, []byte(`{"id": "a"}`)))
	}
	msg, err := heard.NextMsg(patience)
	require.NoError(t, err)
	require.Equal(t, "braid.kb.inbox.1", msg.Subject)
	r.restart(func() {}) // which waits for every request in hand
	_, err = heard.NextMsg(100 * time.Millisecond)
	require.ErrorIs(t, err, nats.ErrTimeout)
	require.Equal(t, api.Unknown, r.status(api.StatusRequest{Sequence: r.last + 1}).State, "nothing entered the inbox")
}

func TestADocumentAboveThePayloadLimit(t *testing.T) {
	r := newRig(t)
	var text strings.Builder
	for i := 0; text.Len() < 1_300_000; i++ {
		fmt.Fprintf(&text, "Entry %d says \"%s\" about the kiln.\n\n", i, strings.Repeat("é", 400))
	}
	big := doc("big", text.String()+"The walrus comes last.")
	r.put(big)
	require.Contains(t, texts(r.search("walrus", mode(api.Keyword))), "The walrus comes last.")
	got, err := r.Get(r.ctx, api.GetRequest{ID: "big", Wait: api.Wait{TimeoutMS: 60_000}})
	require.NoError(t, err)
	require.True(t, big.Text == got.Text)

	_, err = r.try("kiln", `"limit": 1000, "candidates": {"keyword": 1000}, "neighbors": 5`)
	require.Equal(t, api.ReplyTooLarge, api.CodeOf(err))

	objects := func(bucket string) int {
		store, err := r.js.ObjectStore(r.ctx, bucket)
		require.NoError(t, err)
		list, err := store.List(r.ctx)
		require.True(t, err == nil || errors.Is(err, jetstream.ErrNoObjectsFound))
		return len(list)
	}
	r.eventually("the upload is deleted", func() bool { return objects(api.UploadBucket("kb")) == 0 })
	big.Title = "changed"
	r.put(big)
	require.NoError(t, r.streams().Sweep(r.ctx, time.Hour))
	require.Equal(t, 2, objects("braid-spill"), "the old record stays for the grace period")
	require.NoError(t, r.streams().Sweep(r.ctx, 0))
	require.Equal(t, 1, objects("braid-spill"))
	r.restart(func() { r.config.Folder = t.TempDir() })
	require.Equal(t, "changed", r.search("walrus", mode(api.Keyword)).Hits[0].Title)
}

func TestAProducerCanReconcile(t *testing.T) {
	r := newRig(t)
	docs := append(numbered(25), doc("z-blank", "", `{"kind": "empty"}`))
	r.put(docs...)
	r.remove("d003")
	var listed []api.Summary
	for cursor, pages := "", 0; cursor != "" || pages == 0; pages++ {
		var page api.ListReply
		require.NoError(t, json.Unmarshal(r.request("braid.kb.list", fmt.Sprintf(`{"limit": 5, "cursor": %q}`, cursor)).Data, &page))
		require.Len(t, page.Documents, 5)
		listed, cursor = append(listed, page.Documents...), page.NextCursor
	}
	require.Len(t, listed, 25)
	for i, want := range append(docs[:3:3], docs[4:]...) {
		require.Equal(t, want.ID, listed[i].ID)
		require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(want.Text))), listed[i].Hash)
	}
	for id, want := range map[string]api.State{"d001": api.Indexed, "z-blank": api.Indexed, "d003": api.Deleted, "never": api.Unknown} {
		require.Equal(t, want, r.status(api.StatusRequest{ID: id}).State)
	}
	require.Equal(t, api.Done, r.status(api.StatusRequest{Sequence: r.last}).State)
}

func TestAListOfLargeEntriesIsCutToFit(t *testing.T) {
	r := newRig(t)
	for i := range 20 {
		r.send(doc(fmt.Sprint("d", i), "x", `{"blob": "`+strings.Repeat("x", 60_000)+`"}`))
	}
	r.settle()
	listed := 0
	for _, err := range r.List(r.ctx, api.Filter{}) {
		require.NoError(t, err)
		listed++
	}
	require.Equal(t, 20, listed)
}
