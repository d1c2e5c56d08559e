package pipeline_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
)

func (r *rig) why(text, id string, fields ...string) api.WhyReply {
	request := api.WhyRequest{ID: id, Query: api.Query{Text: text, Wait: api.Wait{TimeoutMS: int(patience.Milliseconds())}}}
	require.NoError(r, api.Decode([]byte("{"+strings.Join(fields, ",")+"}"), &request))
	reply, err := r.Why(r.ctx, request)
	require.NoError(r, err)
	return reply
}

// requireRemedy checks that a verdict's remedy, sent as a caller would, puts the document where it says.
func (r *rig) requireRemedy(why api.WhyReply, text, fields string) {
	var query map[string]jsontext.Value
	require.NoError(r, json.Unmarshal([]byte("{"+fields+"}"), &query))
	maps.Copy(query, why.Remedy.Set)
	changed, err := json.Marshal(query)
	require.NoError(r, err)
	var offset int
	_ = json.Unmarshal(query["offset"], &offset)
	require.Equal(r, why.ID, r.search(text, string(changed[1:len(changed)-1])).Hits[why.Remedy.Rank-1-offset].ID)
}

func TestWhyNamesAWriteThatHasNotTakenEffect(t *testing.T) {
	r := newRig(t)
	r.put(doc("gone", "heron"), doc("old", "heron"), doc("blank", " "))
	r.remove("gone")
	r.fail("cursed", embedder.Reject(errors.New("bad text")))
	r.put(doc("failed", "cursed heron"), doc("old", "cursed otter"))
	reached, release := r.hold("slow")
	defer release()
	r.send(doc("queued", "slow heron"))
	<-reached
	for id, want := range map[string]api.Verdict{
		"never": api.NeverReceived, "gone": api.WasDeleted, "failed": api.WriteFailed, "queued": api.Queued, "old": api.Found, "blank": api.Missed,
	} {
		require.Equal(t, want, r.why("heron", id).Verdict, id)
	}
	stale := r.why("otter", "old", mode(api.Keyword))
	require.Equal(t, api.WriteFailed, stale.Verdict)
	require.Contains(t, stale.Detail, "bad text; of the version before it")
}

func TestWhyNamesTheStepThatLostADocumentAndARemedyThatWorks(t *testing.T) {
	var calls atomic.Int64
	r := newRig(t, reranksBy(map[string]float64{"best": -1}, &calls))
	const query = "kiln firing"
	for text, vector := range map[string][]float32{
		query: {1}, "kiln firing best": {1, 0.2}, "kiln firing next": {1, 0.25}, "pottery oven": {1, 0, 0.1}, "a kiln": {0.1, 0, -0.9}, "garden": {-1},
	} {
		r.fake.Place(text, vector...)
	}
	r.put(doc("best", "kiln firing best"), doc("twin", "kiln firing best"), doc("next", "kiln firing next"),
		doc("oven", "pottery oven", `{"team": "red"}`), doc("kiln", "a kiln"), doc("garden", "garden"))
	require.Equal(t, "best+twin next oven kiln garden", r.found(query))

	for _, c := range []struct {
		id, fields string
		verdict    api.Verdict
		detail     string
		remedy     string
	}{
		{"next", `"limit": 2`, api.Found, "hit 2", ""},
		{"oven", `"filter": {"team": "blue"}`, api.FilteredOut, "filter", "filter"},
		{"garden", `"candidates": {"vector": 2}`, api.Missed, "none of the query's words; the vector side ranks it 6, and returns 2", "candidates limit mode"},
		{"oven", mode(api.Keyword), api.Missed, "none of the query's words", "mode"},
		{"oven", `"limit": 1`, api.RankedDown, "fusion put it at 3", "mode"},
		{"oven", `"fusion": {"weights": {"vector": 0}}`, api.RankedDown, "weight of zero", "fusion"},
		{"twin", `"limit": 2`, api.Merged, `"best"`, "dedup"},
		{"best", rerank + `, "limit": 2`, api.Demoted, "from 1 to 5", "rerank"},
		{"next", `"mmr": 0.1, "limit": 2`, api.Demoted, "MMR", "mmr"},
		{"garden", `"limit": 2`, api.Cut, "hit 5, past the limit of 2", "limit"},
		{"best", `"offset": 1`, api.Cut, "before the offset", "offset"},
		{"garden", `"min_score": 0.5`, api.Cut, "min_score", "min_score"},
		{"garden", `"thresholds": {"vector": 0}`, api.Cut, "threshold", "thresholds"},
		{"kiln", `"fusion": {"window": 4}`, api.Cut, "window", "fusion"},
	} {
		why, name := r.why(query, c.id, c.fields), fmt.Sprint(c)
		require.Equal(t, c.verdict, why.Verdict, "%s: %s", name, why.Detail)
		require.Contains(t, why.Detail, c.detail, name)
		if c.verdict != api.Found {
			require.NotNil(t, why.Remedy, name)
			require.Equal(t, c.remedy, strings.Join(slices.Sorted(maps.Keys(why.Remedy.Set)), " "), name)
			r.requireRemedy(why, query, c.fields)
		}
	}
	require.Equal(t, []string{"firing"}, r.why(query, "kiln").MissingTerms)
	require.Equal(t, api.FilteredOut, r.why(`"kiln firing"`, "kiln", `"phrases": true`).Verdict)
}

func TestWhyRanksAsAQueryDoes(t *testing.T) {
	r := newRig(t)
	r.put(numbered(150)...)
	const query = "document number 7"
	for i, hit := range r.search(query, `"limit": 200`).Hits {
		if i%10 != 0 {
			continue
		}
		why := r.why(query, hit.ID)
		require.Equal(t, i+1, why.Rank)
		require.Equal(t, hit.Score, why.Fused.Score)
		for _, side := range [][2]*api.Placement{{hit.Keyword, &why.Keyword.Placement}, {hit.Vector, &why.Vector.Placement}} {
			if side[0] != nil {
				require.Equal(t, side[0], side[1])
			} else {
				require.Greater(t, side[1].Rank, api.DefaultCandidates)
			}
		}
	}
}

func TestWhyTellsNothingOfDocumentsOutsideARequiredFilter(t *testing.T) {
	r := newRig(t)
	r.put(doc("ours", "salary", `{"tenant": "a"}`), doc("theirs", "salary", `{"tenant": "b"}`))
	require.NoError(t, r.streams().Require(r.ctx, "kb", []string{"tenant"}))
	r.eventually("the filter is required", func() bool {
		_, err := r.Why(r.ctx, api.WhyRequest{ID: "theirs", Query: api.Query{Text: "salary"}})
		return api.CodeOf(err) == api.Forbidden
	})
	theirs, nobodys := r.why("salary", "theirs", `"filter": {"tenant": "a"}`), r.why("salary", "nobodys", `"filter": {"tenant": "a"}`)
	nobodys.ID, nobodys.TraceID = theirs.ID, theirs.TraceID
	require.Equal(t, nobodys, theirs)
	require.Equal(t, api.Found, r.why("salary", "ours", `"filter": {"tenant": "a"}`).Verdict)
}
