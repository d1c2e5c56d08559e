package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
	"github.com/braid/braid/retriever/keyword"
)

func (r *rig) check(repair bool) (problems []string) {
	var workers []admin.Worker
	r.eventually("the worker answers", func() bool {
		workers, _ = admin.Workers(r.ctx, r.nc, "kb")
		return len(workers) > 0
	})
	for _, report := range admin.Check(r.ctx, r.nc, workers, "kb", repair) {
		require.NoError(r, report.Err)
		problems = append(problems, report.Problems...)
	}
	return problems
}

func TestCheckFindsAndMendsDamageThatOpeningMisses(t *testing.T) {
	r := newRig(t)
	r.put(append(numbered(20), doc("blank", ""), doc("long", sections("one", "two"), `{"a": [1, "x"]}`))...)
	r.remove("d004")
	want := r.search("document number 7").Hits
	require.Empty(t, r.check(false))
	for problem, damage := range map[string]func(){
		"differ between the index and the log": func() {
			vectors, err := os.ReadFile(r.indexFile("vectors.i16"))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(r.indexFile("vectors.i16"), bytes.Repeat([]byte{1}, len(vectors)), 0o600))
		},
		"postings do not match": func() {
			index, err := keyword.Open(r.indexFile("keyword"), analyzer.English)
			require.NoError(t, err)
			snapshot, err := index.Snapshot()
			require.NoError(t, err)
			var batch keyword.Batch
			batch.State, err = snapshot.State()
			require.NoError(t, errors.Join(err, snapshot.Payloads(func(slot retriever.Slot, payload []byte) error {
				batch.Remove, batch.Add = append(batch.Remove, slot), append(batch.Add, []keyword.Entry{{Slot: slot, Text: keyword.Text{Body: "wrong"}, Payload: bytes.Clone(payload)}})
				return nil
			})))
			require.NoError(t, errors.Join(snapshot.Close(), index.Apply(batch), index.Close()))
		},
	} {
		r.fake.Take()
		r.restart(damage)
		require.Contains(t, r.check(false)[0], problem)
		require.Contains(t, r.check(true)[0], problem)
		require.Empty(t, r.check(false))
		require.Equal(t, want, r.search("document number 7").Hits)
		require.Empty(t, r.fake.Take())
	}
}

func TestARetriedWriteKeepsItsPlace(t *testing.T) {
	r := newRig(t)
	r.fail("otter", embedder.Reject(errors.New("no otters")))
	r.send(doc("single", "otter one"), doc("large", "otter two"+strings.Repeat(" ", 2<<20)))
	r.publish("braid.kb.put", `{"id": "a", "text": "otter old"}`+"\n"+`{"id": "b", "text": "otter three"}`, "Content-Type", "application/x-ndjson")
	r.publish("braid.kb.put", `broken`)
	require.Equal(t, 4, r.put(doc("a", "newer")).Failed)

	r.fake.Before(nil)
	sent, last, err := r.streams().Retry(r.ctx, "kb")
	require.NoError(t, err)
	require.Equal(t, 4, sent)
	r.last = last
	require.Equal(t, 1, r.settle().Failed)
	require.ElementsMatch(t, []string{"single", "large", "b"}, strings.Fields(r.found("otter", mode(api.Keyword))))
	require.Equal(t, "a", r.found("newer", mode(api.Keyword)))
}

func (r *rig) drop() {
	require.NoError(r, r.streams().Drop(r.ctx, "kb"))
	r.eventually("the collection is gone", func() bool {
		_, err := r.try("anything", mode(api.Keyword))
		return api.CodeOf(err) == api.NotFound
	})
}

func TestADroppedCollectionLeavesNothingAndItsNameStartsAfresh(t *testing.T) {
	r := newRig(t)
	r.publish("braid.kb.put", `broken`)
	r.put(numbered(5)...)
	index := r.indexFile()
	exists := func() bool { return false }
	if onQdrant {
		points := r.qdrantCollection()
		exists = func() bool { there, err := points.Exists(r.ctx); return there || err != nil }
	}
	r.drop()
	r.eventually("its indexes are deleted", func() bool {
		_, err := os.Stat(index)
		return err != nil && !exists()
	})
	status := r.put(doc("fresh", "document again"))
	require.Equal(t, 1, status.Documents)
	require.Zero(t, status.Failed)
	require.Equal(t, "fresh", r.found("document"))
}

func TestABackupHoldsEveryAcknowledgedWrite(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.Concurrency = 4 })
	r.publish("braid.kb.put", `broken`)
	r.put(append(numbered(30), doc("large", "walrus"+strings.Repeat(" ", 2<<20)))...)
	reached, release := r.hold("waiting")
	r.send(doc("late", "waiting upload"+strings.Repeat(" ", 2<<20)), doc("gone", "waiting in vain"))
	<-reached
	r.remove("gone")
	var file bytes.Buffer
	counts, err := admin.Backup(r.ctx, r.streams(), "", &file)
	require.NoError(t, err)
	require.Equal(t, admin.Counts{Collections: 1, Documents: 31, Writes: 3}, counts)
	release()
	r.settle()
	want := r.search("document number 7 waiting walrus", `"limit": 50`).Hits

	restore := func(data []byte) error {
		_, err := admin.Restore(r.ctx, r.streams(), bytes.NewReader(data))
		return err
	}
	require.ErrorContains(t, restore(file.Bytes()), `collection "kb" exists`)
	r.drop()
	r.restart(func() { require.NoError(t, r.js.DeleteStream(r.ctx, api.InboxStream)) })
	require.ErrorContains(t, restore(file.Bytes()[:file.Len()-4]), "not a whole braid backup")
	require.ErrorContains(t, restore([]byte("text")), "not a whole braid backup")
	r.fake.Take()
	require.NoError(t, restore(file.Bytes()))
	r.last = 3
	require.Equal(t, 1, r.settle().Failed)
	require.Equal(t, []string{"waiting upload"}, r.fake.Take())
	require.Equal(t, want, r.search("document number 7 waiting walrus", `"limit": 50`).Hits)

	r.put(doc("d029", "rewritten")) // its sequence is lower than the restored one's
	require.Equal(t, "d029", r.found("rewritten", mode(api.Keyword)))
}

func TestARequiredFilterGuardsEveryRead(t *testing.T) {
	r := newRig(t)
	failed := r.publish("braid.kb.put", `{"id": "secret-failed", "text": "x", "secret-field": 1}`)
	r.put(doc("mine", "shared text", `{"tenant": "a"}`), doc("secret-theirs", "shared text", `{"tenant": "b"}`))
	require.NoError(t, r.streams().Require(r.ctx, "kb", []string{"tenant|owner"}))
	r.eventually("the rule is in force", func() bool {
		_, err := r.try("text")
		return api.CodeOf(err) == api.Forbidden
	})
	reads := map[string][]string{
		"query":    {`"query": "text"`},
		"get":      {`"id": "mine"`},
		"list":     {`"limit": 9`},
		"status":   {`"id": "secret-theirs"`, `"id": "secret-failed"`, fmt.Sprint(`"sequence": `, failed)},
		"failures": {`"limit": 9`},
	}
	for op, requests := range reads {
		for _, fields := range requests {
			ask := func(filter string) string {
				return string(r.request("braid.kb."+op, `{`+fields+`, "filter": `+filter+`}`).Data)
			}
			for _, loose := range []string{
				`null`, `{}`, `{"other": "a"}`, `{"tenant": {"$ne": "z"}}`, `{"tenant": {"$exists": true}}`,
				`{"$or": [{"tenant": "a"}, {"other": {"$ne": 1}}]}`, `{"$not": {"tenant": "z"}}`,
			} {
				require.Contains(t, ask(loose), `"code":"forbidden"`, "%s %s", op, loose)
			}
			reply := ask(`{"$or": [{"tenant": {"$in": ["a"]}}, {"owner": "me"}]}`)
			require.NotContains(t, reply, `"error"`)
			require.NotContains(t, reply, "secret")
		}
	}
	require.Contains(t, string(r.request("braid.kb.query", "bare text").Data), "forbidden")
	_, err := r.FailedBody(r.ctx, failed)
	require.Equal(t, api.Forbidden, api.CodeOf(err))

	mine, err := api.NewFilter(map[string]string{"tenant": "a"})
	require.NoError(t, err)
	_, err = r.Get(r.ctx, api.GetRequest{ID: "secret-theirs", Filter: mine})
	require.Equal(t, api.NotFound, api.CodeOf(err))
	for _, id := range []string{"secret-theirs", "secret-failed"} {
		status := r.status(api.StatusRequest{ID: id, Filter: mine})
		require.Equal(t, api.Unknown, status.State)
		require.Equal(t, 1, status.Documents)
	}
	require.NoError(t, r.WaitFor(r.ctx, r.send(doc("more", "a producer can still wait"))))
}
