package eval

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/stats"
)

const (
	folds = 5
	// LeastTuned is the fewest queries that tuning takes: two for each fold.
	LeastTuned = 2 * folds
	// rounding is a difference between two means that is none.
	rounding = 1e-9
)

// A TunePlan says what to tune for.
type TunePlan struct {
	Metric  Metric
	Filter  api.Filter
	Current api.Defaults
	// Rerank also tries reranking, at several depths.
	Rerank bool
}

// A Tuning is the outcome of a search for better settings.
type Tuning struct {
	Metric  string       `json:"metric"`
	Tried   int          `json:"settings_tried"`
	Current api.Defaults `json:"current"`
	// Best scores highest on all the queries, among the settings that lower no class.
	Best api.Defaults `json:"best"`
	// Classes has [All] first.
	Classes []TunedClass `json:"classes"`
	// Refusal says why Best should not be applied. It is empty if it should.
	Refusal string `json:"refusal,omitempty"`
}

// A TunedClass compares the two settings on some of the queries.
type TunedClass struct {
	Class   string  `json:"class"`
	Current float64 `json:"current"`
	Best    float64 `json:"best"`
	// Gain is cross-validated: each query is scored under the settings that the other folds chose.
	Gain stats.Difference `json:"gain"`
}

// Tune looks for the fusion, depths and reranking under which the queries score best.
func Tune(ctx context.Context, s Searcher, queries []Query, plan TunePlan) (*Tuning, error) {
	if len(queries) < LeastTuned {
		return nil, fmt.Errorf("tuning takes at least %d judged queries, and there are %d", LeastTuned, len(queries))
	}
	rerank := plan.Rerank || plan.Current.Rerank != nil && *plan.Current.Rerank
	recordings, err := record(ctx, s, queries, plan.Filter, plan.Current, rerank)
	if err != nil {
		return nil, err
	}
	settings := append([]api.Defaults{plan.Current}, grid(plan.Current, rerank)...)
	table := make(scoreTable, len(settings))
	var group errgroup.Group
	group.SetLimit(cores.Count)
	for i := range settings {
		group.Go(func() error {
			rankings := make([][]string, len(queries))
			for j, r := range recordings {
				rankings[j] = r.replay(settings[i], plan.Metric.K)
			}
			table[i] = plan.Metric.each(rankings, queries)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t := &Tuning{Metric: plan.Metric.String(), Tried: len(settings), Current: plan.Current}
	t.Best = settings[t.judge(table, queries)]
	return t, nil
}

// A scoreTable holds the metric by setting and query. The first setting is the current one.
type scoreTable [][]float64

// choose returns the setting that scores best on some classes of queries, among those that lower none of them.
func (table scoreTable) choose(classes [][]int) (best int) {
	bestGain := rounding
	for setting := range table {
		gain, hurts := 0.0, false
		for _, members := range classes {
			classGain := 0.0
			for _, i := range members {
				classGain += table[setting][i] - table[0][i]
			}
			gain, hurts = gain+classGain, hurts || classGain < -rounding
		}
		if !hurts && gain > bestGain {
			best, bestGain = setting, gain+rounding
		}
	}
	return best
}

// crossValidate scores each query under the setting that is chosen without its fold. Every fold has its share of each class.
func (table scoreTable) crossValidate(classes [][]int) []float64 {
	held := make([]float64, len(table[0]))
	for fold := range folds {
		training, dealt := make([][]int, len(classes)), 0
		var testing []int
		for c, members := range classes {
			for _, i := range members {
				if dealt++; dealt%folds == fold {
					testing = append(testing, i)
				} else {
					training[c] = append(training[c], i)
				}
			}
		}
		chosen := table.choose(training)
		for _, i := range testing {
			held[i] = table[chosen][i]
		}
	}
	return held
}

// judge fills in the classes and any refusal, and returns the best setting.
func (t *Tuning) judge(table scoreTable, queries []Query) int {
	members, names := classes(queries)
	var groups [][]int
	for _, name := range names {
		groups = append(groups, members[name])
	}
	best, held := table.choose(groups), table.crossValidate(groups)
	t.Classes = []TunedClass{{All, stat.Mean(table[0], nil), stat.Mean(table[best], nil), stats.Paired(held, table[0])}}
	for _, name := range names {
		of := func(values []float64) []float64 { return pick(values, members[name]) }
		class := TunedClass{name, stat.Mean(of(table[0]), nil), stat.Mean(of(table[best]), nil), stats.Paired(of(held), of(table[0]))}
		if class.Gain.Mean < -rounding {
			t.Refusal = fmt.Sprintf("on queries that it has not seen, tuning hurts the class %q", name)
		}
		if len(names) > 1 {
			t.Classes = append(t.Classes, class)
		}
	}
	switch {
	case best == 0:
		t.Refusal = "no setting beats the current one without hurting a class of queries"
	case t.Classes[0].Gain.Mean <= rounding:
		t.Refusal = "the gain does not hold on queries that tuning has not seen"
	}
	return best
}
