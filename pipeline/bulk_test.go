package pipeline_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
)

func (r *rig) sendTogether(docs ...api.Document) (sequences map[string]uint64) {
	sequences = map[string]uint64{}
	last, err := r.PutAll(r.ctx, slices.Values(docs), func(id string, sequence uint64, _ error) { sequences[id] = sequence })
	require.NoError(r, err)
	r.last = max(r.last, last)
	return sequences
}

func TestDocumentsThatShareAPutStillFailAlone(t *testing.T) {
	r := newRig(t)
	r.fail("cursed", embedder.Reject(errors.New("bad text")))
	sequences := r.sendTogether(append(numbered(600), doc("", "no id"), doc("x", "first"), doc("bad", "cursed"), doc("x", "last"))...)
	require.Less(t, r.last, uint64(100))
	require.Zero(t, sequences[""])
	status := r.settle()
	require.Equal(t, []int{601, 1}, []int{status.Documents, status.Failed})
	require.Equal(t, "last\n", texts(r.search("first last", mode(api.Keyword))))
	require.Equal(t, api.Failed, r.status(api.StatusRequest{ID: "bad"}).State)

	r.fake.Before(nil)
	_, last, err := r.streams().Retry(r.ctx, "kb")
	require.NoError(t, err)
	r.last = last
	require.Zero(t, r.settle().Failed)
	require.Equal(t, "bad", r.found("cursed", mode(api.Keyword)))
}

func TestALaterWriteBeatsOneDocumentOfASlowBatch(t *testing.T) {
	r := newRig(t)
	reached, release := r.hold("slow")
	r.sendTogether(doc("a", "old"), doc("b", "old"), doc("c", "old"), doc("d", "old"), doc("e", "old slow"))
	<-reached
	r.remove("a")
	require.NoError(t, r.WaitFor(r.ctx, r.send(doc("b", "new"))))
	release()
	r.settle()
	require.Equal(t, "c+d e", r.found("old", mode(api.Keyword)))
}

func TestABatchThatOnlyStartsWithANewDocumentStillLosesToLaterWrites(t *testing.T) {
	r := newRig(t)
	reached, release := r.hold("slow")
	withVector := func(id, text string) api.Document {
		return api.Document{ID: id, Text: text, Vector: slices.Repeat([]float32{1}, r.fake.Dimensions)}
	}
	r.put(doc("earlier", "ancient"))
	r.sendTogether(withVector("new", "old"), withVector("earlier", "old"), withVector("replaced", "old"), withVector("deleted", "old"), doc("e", "slow"))
	<-reached
	r.remove("deleted")
	require.NoError(t, r.WaitFor(r.ctx, r.send(doc("replaced", "fresh"))))
	release()
	require.Equal(t, 4, r.settle().Documents)
	require.Equal(t, "earlier+new", r.found("old", mode(api.Keyword)))
}

func TestADocumentDoesNotWaitForASilentSource(t *testing.T) {
	r := newRig(t)
	acknowledged := make(chan struct{})
	_, err := r.PutAll(r.ctx, func(yield func(api.Document) bool) {
		yield(doc("a", "tide"))
		select {
		case <-acknowledged:
		case <-r.ctx.Done():
		}
	}, func(string, uint64, error) { close(acknowledged) })
	require.NoError(t, err)
}
