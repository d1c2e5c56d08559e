package eval_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
)

// A rivalry is a collection in which each side puts its own document first. The default fusion follows the vector side.
type rivalry struct {
	eval.Searcher
	asked chan struct{}
}

func (r rivalry) Query(context.Context, api.Query) (api.Reply, error) {
	r.asked <- struct{}{}
	return api.Reply{Explanation: &api.Explanation{
		Keyword:  []api.Candidate{{ID: "keyword", Score: 9}, {ID: "vector", Score: 1}},
		Vector:   []api.Candidate{{ID: "vector", Score: 0.9}, {ID: "keyword", Score: 0.1}},
		Evidence: api.Evidence{Perfect: 10, Coverage: 1},
	}}, nil
}

func tune(t *testing.T, n int, judge func(i int) (class, relevant string)) *eval.Tuning {
	var queries []eval.Query
	for i := range n {
		class, relevant := judge(i)
		queries = append(queries, eval.Query{ID: fmt.Sprint(i), Text: "q", Class: class, Judged: eval.Judgments{relevant: 1}})
	}
	collection := rivalry{asked: make(chan struct{}, 2*n)}
	tuning, err := eval.Tune(t.Context(), collection, queries, eval.TunePlan{Metric: eval.Metric{Name: "MRR", K: 10}})
	require.NoError(t, err)
	require.Len(t, collection.asked, n, "each query is retrieved once")
	return tuning
}

func TestTuningFindsTheSideThatIsRight(t *testing.T) {
	tuning := tune(t, 20, func(int) (string, string) { return "a", "keyword" })
	require.Empty(t, tuning.Refusal)
	require.Equal(t, 2.5, *tuning.Best.Fusion.Weights.Keyword)
	require.Equal(t, []float64{0.5, 1, 0.5}, []float64{tuning.Classes[0].Current, tuning.Classes[0].Best, tuning.Classes[0].Gain.Mean})
}

func TestTuningDoesNotSacrificeASmallClass(t *testing.T) {
	tuning := tune(t, 50, func(i int) (string, string) {
		if i < 5 {
			return "few", "vector"
		}
		return "many", "keyword"
	})
	require.Contains(t, tuning.Refusal, "without hurting a class")
	require.Zero(t, tuning.Best)
}

func TestTuningDistrustsAGainByChance(t *testing.T) {
	order := rand.New(rand.NewPCG(1, 1)).Perm(41)
	tuning := tune(t, 41, func(i int) (string, string) { return "a", []string{"keyword", "vector"}[order[i]%2] })
	require.Greater(t, tuning.Classes[0].Best, tuning.Classes[0].Current)
	require.Contains(t, tuning.Refusal, "has not seen")
}
