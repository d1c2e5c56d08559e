package feedback

import (
	"context"
	"maps"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/stats"
)

const (
	// falseWins is how often equal arms may yield a winner. The measures share it.
	falseWins = 0.05
	// leastUsers is the fewest in each arm that a measure needs to name a winner.
	leastUsers = 30
)

// An Outcome compares the arms of an experiment.
type Outcome struct {
	Experiment api.Experiment `json:"experiment"`
	// Users and Queries are by arm.
	Users    map[string]int `json:"users"`
	Queries  map[string]int `json:"queries"`
	Measures []Comparison   `json:"measures"`
	// Winner is the arm that is better by some measure and worse by none. It is empty if neither is.
	Winner string `json:"winner"`
}

// A Comparison is one measure. Users are what is split, so each counts once, with their own mean.
type Comparison struct {
	Name string         `json:"name"`
	A    stats.Estimate `json:"a"`
	B    stats.Estimate `json:"b"`
	// Difference is B less A.
	Difference stats.Difference `json:"difference"`
	Better     string           `json:"better"`
}

// A ratio is a user's measure so far.
type ratio struct{ sum, count float64 }

func (r *ratio) add(value float64) { r.sum, r.count = r.sum+value, r.count+1 }

var measureNames = [...]string{"click-through", "dwell seconds", "thumbs up"}

// habits holds a user's share of queries with a click, seconds with a hit, and share of thumbs that are up.
type habits [len(measureNames)]ratio

func (h *habits) add(v Visit) {
	clicked := 0.0
	for _, r := range v.Reactions {
		if r.Clicked {
			clicked = 1
		}
		if r.DwellMS != nil {
			h[1].add(float64(*r.DwellMS) / 1000)
		}
		if value, given := map[api.Thumb]float64{api.Up: 1, api.Down: 0}[r.Thumbs]; given {
			h[2].add(value)
		}
	}
	h[0].add(clicked)
}

// Compare reads an experiment's outcome so far.
func Compare(ctx context.Context, journal Journal, collection string, experiment api.Experiment) (Outcome, error) {
	o := Outcome{Experiment: experiment, Queries: map[string]int{api.ArmA: 0, api.ArmB: 0}}
	users := map[string]map[string]*habits{api.ArmA: {}, api.ArmB: {}}
	err := Visits(ctx, journal, collection, func(v Visit) {
		if v.Experiment == nil || v.Experiment.ID != experiment.ID {
			return
		}
		arm := users[v.Experiment.Arm]
		if arm[v.Query.User] == nil {
			arm[v.Query.User] = &habits{}
		}
		arm[v.Query.User].add(v)
		o.Queries[v.Experiment.Arm]++
	})
	o.Users = map[string]int{api.ArmA: len(users[api.ArmA]), api.ArmB: len(users[api.ArmB])}
	better := map[string]bool{}
	for i, name := range measureNames {
		c := compare(name, means(users[api.ArmA], i), means(users[api.ArmB], i))
		o.Measures, better[c.Better] = append(o.Measures, c), true
	}
	switch {
	case better[api.ArmA] && !better[api.ArmB]:
		o.Winner = api.ArmA
	case better[api.ArmB] && !better[api.ArmA]:
		o.Winner = api.ArmB
	}
	return o, err
}

func means(users map[string]*habits, measure int) (values []float64) {
	for _, user := range slices.Sorted(maps.Keys(users)) {
		if r := users[user][measure]; r.count > 0 {
			values = append(values, r.sum/r.count)
		}
	}
	return values
}

func compare(name string, a, b []float64) Comparison {
	c := Comparison{Name: name, A: stats.Mean(a), B: stats.Mean(b), Difference: stats.Unpaired(b, a)}
	switch {
	case min(len(a), len(b)) < leastUsers || c.Difference.P >= falseWins/float64(len(measureNames)):
	case c.Difference.Mean > 0:
		c.Better = api.ArmB
	default:
		c.Better = api.ArmA
	}
	return c
}
