package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
)

func TestRoutingSkipsTheModelOnlyForAShortQueryWhoseIdentifierIsFound(t *testing.T) {
	const route = `"fusion": {"route": true}`
	r := newRig(t)
	r.put(doc("z", "ERR-1042 card expired", `{"team": "a"}`), doc("b", "garden tools"))
	r.fake.Take()
	reply := r.search("ERR-1042", route)
	require.Equal(t, "z", ids(reply))
	require.Equal(t, api.Weights{Keyword: 1}, reply.Fusion.Weights)
	require.Contains(t, reply.Fusion.Reason, "routed")
	require.Empty(t, r.fake.Take())

	for query, fields := range map[string]string{
		"ERR-1042": `"limit": 10`, "ERR-9999": route, "card expired": route, "why do I get ERR-1042": route,
		"err-1042": route + `, "filter": {"team": {"$ne": "a"}}`,
	} {
		r.search(query, fields)
		require.Equal(t, []string{query}, r.fake.Take())
	}
}

func TestQuotedPhrasesBindBothSidesOnRequest(t *testing.T) {
	r := newRig(t)
	r.put(doc("exact", "Our notice periods are long."), doc("apart", "For a period we took notice."), doc("none", "garden tools"))
	for _, m := range allModes {
		require.Equal(t, "exact", r.found(`"notice period" length`, mode(m), `"phrases": true`))
		require.Contains(t, r.found(`"notice period" length`, mode(m)), "apart")
		require.Contains(t, r.found(`"notice period length`, mode(m), `"phrases": true`), "apart")
	}
	require.Empty(t, r.found(`"notice period" "garden"`, `"phrases": true`))
}

func TestACollectionKeepsItsLanguage(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Ingest.Language = "de" })
	require.Equal(t, "de", r.put(doc("haus", "Das Haus ist alt"), doc("baum", "Die Bäume sind hoch")).Settings.Language)
	r.restart(func() { r.config.Ingest.Language, r.config.Folder = "", t.TempDir() })
	require.Equal(t, "haus", r.found("die Häuser", mode(api.Keyword)))
	require.Empty(t, r.check(false))
}

func TestRunningWorkersTakeNewDefaultsAndAQueryOverridesThem(t *testing.T) {
	r := newRig(t)
	r.put(numbered(5)...)
	defaults := api.Defaults{Fusion: api.Fusion{Method: api.RRF, K: new(1.0)}, Candidates: api.Sides[int]{Keyword: new(1), Vector: new(1)}}
	require.NoError(t, r.streams().SetDefaults(r.ctx, "kb", defaults))
	r.eventually("the worker has the defaults", func() bool { return r.search("number").Fusion.Method == api.RRF })
	require.Equal(t, defaults, r.status(api.StatusRequest{}).Defaults)
	require.LessOrEqual(t, r.search("number").Total, 2)
	require.Equal(t, 5, r.search("number", `"candidates": {"vector": 9}`).Total)
	require.Equal(t, 3.0/2, r.search("number", `"fusion": {"weights": {"keyword": 3, "vector": 0}}`).Hits[0].Score)
	require.Equal(t, api.Auto, r.search("number", `"fusion": {"method": "auto"}`).Fusion.Method)
	require.ErrorContains(t, r.streams().SetDefaults(r.ctx, "kb", api.Defaults{RerankDepth: -1}), "rerank_depth")
}

func TestAnExplanationListsEveryRanking(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "Retry the <b>charge</b>"), doc("b", "garden tools"))
	e := r.search("retries charge", `"explain": true, "limit": 1`).Explanation
	require.Equal(t, []int{1, 2, 2}, []int{len(e.Keyword), len(e.Vector), len(e.Fused)})
	require.Equal(t, []string{"", "Retry", " the <b>", "charge", "</b>"}, e.Keyword[0].Excerpt.Parts)
	require.Nil(t, e.Fused[1].Excerpt)
	require.Positive(t, e.Stages.Keyword)
}
