package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/feedback"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/streams"
)

// logged returns the texts of the latest logged queries.
func (r *rig) logged(request api.QueriesRequest) (texts []string) {
	queries, err := r.Queries(r.ctx, request)
	require.NoError(r, err)
	for _, q := range queries {
		texts = append(texts, q.Query.Text)
	}
	return texts
}

func TestAnExperimentSplitsLiveUsersAndFindsTheBetterArm(t *testing.T) {
	r := newRig(t)
	r.fake.Place("ERR-7", 1)
	r.fake.Place("something else", 1)
	r.put(doc("right", "ERR-7 means a full disk"), doc("wrong", "something else"))
	experiment := api.Experiment{ID: "first", Share: 0.5, A: api.Defaults{Fusion: api.Fusion{Weights: api.Sides[float64]{Keyword: new(0.0)}}}}
	require.NoError(t, r.streams().SetExperiment(r.ctx, "kb", experiment))
	r.eventually("it runs", func() bool { return r.status(api.StatusRequest{}).Experiment != nil })
	require.Nil(t, r.search("ERR-7").Experiment)

	for u := range 90 {
		user := fmt.Sprintf(`"limit": 1, "user": "u%d"`, u)
		first, again := r.search("ERR-7", user), r.search("ERR-7", user)
		require.Equal(t, first.Experiment, again.Experiment)
		require.Equal(t, map[string]string{api.ArmA: "wrong", api.ArmB: "right"}[first.Experiment.Arm], ids(first))
		if ids(first) == "right" && u%4 > 0 {
			require.NoError(t, r.Feedback(r.ctx, api.Feedback{TraceID: first.TraceID, ID: "right", DwellMS: new(30_000)}))
		}
	}
	r.stop() // which stores what the worker has not yet
	journal, err := r.streams().Journal(r.ctx)
	require.NoError(t, err)
	outcome, err := feedback.Compare(r.ctx, journal, "kb", experiment)
	require.NoError(t, err)
	require.Equal(t, api.ArmB, outcome.Winner)
	require.Equal(t, []int{90, 180}, []int{outcome.Users[api.ArmA] + outcome.Users[api.ArmB], outcome.Queries[api.ArmA] + outcome.Queries[api.ArmB]})
	judged, err := feedback.Judgments(r.ctx, journal, "kb")
	require.NoError(t, err)
	require.Equal(t, []eval.Query{{Text: "ERR-7", Judged: eval.Judgments{"right": 2}}}, judged)
}

func TestTheQueryLogKeepsToItsCollectionAndFilter(t *testing.T) {
	r := newRig(t)
	r.put(doc("a", "tide"))
	for _, text := range []string{"one", "two", "three"} {
		r.search(text, `"filter": {"tenant": "`+text+`"}`)
		r.search("private", `"log": false`)
		r.logged(api.QueriesRequest{}) // each is then in a message of its own
	}
	require.Equal(t, []string{"three", "two"}, r.logged(api.QueriesRequest{Limit: 2}))
	own, err := api.NewFilter(map[string]string{"tenant": "one"})
	require.NoError(t, err)
	require.Equal(t, []string{"one"}, r.logged(api.QueriesRequest{Filter: own}))
	others, err := r.client("other").Queries(r.ctx, api.QueriesRequest{})
	require.NoError(t, err)
	require.Empty(t, others)
	time.Sleep(2 * streams.WatchInterval) // so that the worker has seen the collection come
	r.drop()
	r.eventually("the queries are gone", func() bool { return len(r.logged(api.QueriesRequest{})) == 0 })
}

func TestLoggedQueriesExpire(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.QueryLog.Retention = 3 * time.Second })
	r.put(doc("a", "tide"))
	r.search("tide")
	require.Len(t, r.logged(api.QueriesRequest{}), 1)
	r.eventually("it expires", func() bool { return len(r.logged(api.QueriesRequest{})) == 0 })
}

func TestTheQueryLogCanBeTurnedOff(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.QueryLog.Off = true })
	r.put(doc("a", "tide"))
	require.ErrorContains(t, r.Feedback(r.ctx, api.Feedback{TraceID: r.search("tide").TraceID, Thumbs: api.Up}), "logs no queries")
	_, err := r.streams().Journal(r.ctx)
	require.ErrorIs(t, err, streams.ErrNoJournal)
}
