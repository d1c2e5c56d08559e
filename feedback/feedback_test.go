package feedback_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/feedback"
)

type journal struct {
	queries  []api.LoggedQuery
	feedback []api.Feedback
}

func all[T any](entries []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

func (j *journal) Queries(context.Context, string) iter.Seq2[api.LoggedQuery, error] {
	return all(j.queries)
}
func (j *journal) Feedback(context.Context, string) iter.Seq2[api.Feedback, error] {
	return all(j.feedback)
}

func TestJudgments(t *testing.T) {
	asked := func(trace, text string, hits ...string) api.LoggedQuery {
		return api.LoggedQuery{TraceID: trace, Query: api.Query{Text: text}, Hits: hits}
	}
	queries, err := feedback.Judgments(t.Context(), &journal{
		[]api.LoggedQuery{asked("1", "tides", "a", "b", "c", "d", "e"), asked("1", "kilns", "k"), asked("2", "tides", "e"), asked("3", "bounces", "a")},
		[]api.Feedback{
			{TraceID: "1", ID: "a", Click: true}, {TraceID: "1", ID: "a", Click: true},
			{TraceID: "1", ID: "b", Click: true}, {TraceID: "1", ID: "b", DwellMS: new(900)},
			{TraceID: "1", ID: "c", Thumbs: api.Down}, {TraceID: "1", ID: "c", Thumbs: api.Up},
			{TraceID: "1", ID: "e", Click: true}, {TraceID: "2", ID: "e", Thumbs: api.Down},
			{TraceID: "1", ID: "k", DwellMS: new(60_000)}, {TraceID: "1", ID: "not shown", Click: true}, {TraceID: "1", Thumbs: api.Up},
			{TraceID: "3", ID: "a", DwellMS: new(0)}, {TraceID: "expired", ID: "a", Click: true},
		},
	}, "kb")
	require.NoError(t, err)
	require.Equal(t, []eval.Query{
		{Text: "tides", Judged: eval.Judgments{"a": 1, "b": 0, "c": 2, "e": 0}}, {Text: "kilns", Judged: eval.Judgments{"k": 1}},
	}, queries)
}

// simulate runs an experiment on users who differ in how much they search, click and read. lift is added to arm B's chance of a good answer.
func simulate(t *testing.T, seed uint64, users int, lift float64) feedback.Outcome {
	random, j := rand.New(rand.NewPCG(seed, 0)), &journal{}
	experiment := api.Experiment{ID: fmt.Sprint(seed), Share: 0.5}
	for u := range users {
		user, keenness, pace := fmt.Sprint("user", u), random.Float64(), 1+random.ExpFloat64()
		arm, _ := experiment.Assign(user)
		for range 1 + int(8*random.ExpFloat64()) {
			trace := fmt.Sprint(len(j.queries))
			j.queries = append(j.queries, api.LoggedQuery{TraceID: trace, Query: api.Query{User: user}, Hits: []string{"a"}, Experiment: arm})
			good := random.Float64() < map[string]float64{api.ArmA: 0.5, api.ArmB: 0.5 + lift}[arm.Arm]
			if good && random.Float64() < keenness {
				j.feedback = append(j.feedback, api.Feedback{TraceID: trace, ID: "a", DwellMS: new(int(20_000 * pace * random.ExpFloat64()))})
			}
			if random.Float64() < keenness/4 {
				j.feedback = append(j.feedback, api.Feedback{TraceID: trace, Thumbs: map[bool]api.Thumb{true: api.Up, false: api.Down}[good]})
			}
		}
	}
	outcome, err := feedback.Compare(t.Context(), j, "kb", experiment)
	require.NoError(t, err)
	return outcome
}

func TestTheBetterArmWinsAndEqualArmsSeldomYieldAWinner(t *testing.T) {
	winners := func(runs, users int, lift float64) map[string]int {
		counts := map[string]int{}
		for seed := range uint64(runs) {
			counts[simulate(t, seed, users, lift).Winner]++
		}
		t.Logf("%d users, lift %+.2f: %v", users, lift, counts)
		return counts
	}
	require.GreaterOrEqual(t, winners(20, 1000, 0.15)[api.ArmB], 19)
	require.GreaterOrEqual(t, winners(20, 1000, -0.15)[api.ArmA], 19)
	require.GreaterOrEqual(t, winners(200, 200, 0)[""], 185) // 190 are expected
	require.Equal(t, 20, winners(20, 25, 0.5)[""], "too few users prove nothing")
}
