package eval

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/stats"
)

// The runs of an evaluation.
const (
	KeywordRun  = string(api.Keyword)
	VectorRun   = string(api.Vector)
	HybridRun   = string(api.Hybrid)
	RerankedRun = "reranked"
)

// All is the class of every query.
const All = "all"

// A Plan says what to evaluate.
type Plan struct {
	// Settings are those of every query. If they rerank, that is a run of its own.
	Settings    api.Query
	Metric      Metric
	KeywordOnly bool
	// Worst is how many of the worst queries to explain.
	Worst int
}

// A Report is an evaluation's outcome. Its last run is the one that the settings give users.
type Report struct {
	Queries int      `json:"queries"`
	K       int      `json:"k"`
	Metric  string   `json:"metric"`
	Runs    []string `json:"runs"`
	// Modes holds each run's mean scores.
	Modes map[string]Scores `json:"modes"`
	// Classes has [All] first.
	Classes []ClassReport `json:"classes"`
	// CandidateRecall is the share of relevant documents that reach fusion: from each side, and from their union.
	CandidateRecall map[string]float64 `json:"candidate_recall"`
	// Latency is that of the last run, at the client, in milliseconds.
	Latency Latency      `json:"latency_ms"`
	Worst   []WorstQuery `json:"worst"`

	Rankings map[string][][]string `json:"-"`
}

// A ClassReport holds the chosen metric for some of the queries.
type ClassReport struct {
	Class string                    `json:"class"`
	Runs  map[string]stats.Estimate `json:"runs"`
	// Gain is the last run less BestSide, query by query. A keyword-only collection that does not rerank has none.
	BestSide string            `json:"best_side"`
	Gain     *stats.Difference `json:"gain,omitzero"`
}

// Latency holds percentiles.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}

// A WorstQuery is a query that scored badly, and what became of its most relevant document that was not returned.
type WorstQuery struct {
	ID    string       `json:"id"`
	Query string       `json:"query"`
	Score float64      `json:"score"`
	Why   api.WhyReply `json:"why"`
}

// Evaluate runs the queries on each side alone, fused, and reranked if the plan asks for that.
func Evaluate(ctx context.Context, s Searcher, queries []Query, plan Plan) (*Report, error) {
	r := &Report{Queries: len(queries), K: plan.Metric.K, Metric: plan.Metric.String(), Modes: map[string]Scores{}, Rankings: map[string][][]string{}}
	if r.Runs = []string{KeywordRun}; !plan.KeywordOnly {
		r.Runs = append(r.Runs, VectorRun, HybridRun)
	}
	if plan.Settings.Rerank != nil && *plan.Settings.Rerank {
		r.Runs = append(r.Runs, RerankedRun)
	}
	values := map[string][]float64{}
	for _, name := range slices.Backward(r.Runs) { // the timed run comes first, before its queries' vectors are cached
		run, err := Search(ctx, s, queries, plan.settingsOf(name), r.K)
		if err != nil {
			return nil, err
		}
		if name == r.Final() {
			r.Latency = percentiles(run.Times)
		}
		r.Rankings[name], r.Modes[name], values[name] = run.Rankings, run.Mean(queries, r.K), plan.Metric.each(run.Rankings, queries)
	}
	r.compareClasses(queries, values)
	explanations, err := explainAll(ctx, s, queries, plan.settingsOf(HybridRun))
	if err != nil {
		return nil, err
	}
	r.CandidateRecall = candidateRecall(queries, explanations)
	return r, r.explainWorst(ctx, s, queries, plan, values[r.Final()])
}

// Final returns the name of the last run.
func (r *Report) Final() string { return r.Runs[len(r.Runs)-1] }

func (p Plan) settingsOf(run string) api.Query {
	settings := p.Settings
	if settings.Mode, settings.Rerank = api.Mode(run), new(run == RerankedRun); run == RerankedRun {
		settings.Mode = api.Hybrid
	}
	return settings
}

func percentiles(times []time.Duration) Latency {
	slices.Sort(times)
	at := func(percent int) float64 { return float64(times[(len(times)*percent+99)/100-1].Microseconds()) / 1000 }
	return Latency{at(50), at(95), at(99)}
}

func (r *Report) compareClasses(queries []Query, values map[string][]float64) {
	add := func(class string, of func(run string) []float64) {
		c := ClassReport{Class: class, Runs: map[string]stats.Estimate{}, BestSide: KeywordRun}
		for _, run := range r.Runs {
			e := stats.Mean(of(run))
			e.Low, e.High = max(e.Low, 0), min(e.High, 1)
			c.Runs[run] = e
		}
		if c.Runs[VectorRun].Mean > c.Runs[KeywordRun].Mean {
			c.BestSide = VectorRun
		}
		if r.Final() != KeywordRun {
			c.Gain = new(stats.Paired(of(r.Final()), of(c.BestSide)))
		}
		r.Classes = append(r.Classes, c)
	}
	add(All, func(run string) []float64 { return values[run] })
	if members, names := classes(queries); len(names) > 1 {
		for _, name := range names {
			add(name, func(run string) []float64 { return pick(values[run], members[name]) })
		}
	}
}

func candidateRecall(queries []Query, explanations []api.Explanation) map[string]float64 {
	recall := map[string]float64{}
	for i, e := range explanations {
		for name, candidates := range map[string][]api.Candidate{KeywordRun: e.Keyword, VectorRun: e.Vector, "union": slices.Concat(e.Keyword, e.Vector)} {
			ids := map[string]bool{}
			for _, c := range candidates {
				ids[c.ID] = true
			}
			recall[name] += Score(slices.Collect(maps.Keys(ids)), queries[i].Judged, len(ids)+1).Recall / float64(len(queries))
		}
	}
	return recall
}

func (r *Report) explainWorst(ctx context.Context, s Searcher, queries []Query, plan Plan, values []float64) error {
	order := make([]int, len(queries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for _, i := range order {
		q, missed := queries[i], ""
		for _, id := range slices.Sorted(maps.Keys(q.Judged)) {
			if q.Judged[id] > q.Judged[missed] && !slices.Contains(r.Rankings[r.Final()][i], id) {
				missed = id
			}
		}
		if len(r.Worst) >= plan.Worst || values[i] == 1 {
			break
		}
		if api.ValidateID(missed) != nil {
			continue
		}
		asked := q.asked(plan.settingsOf(r.Final()))
		asked.Limit = &r.K
		why, err := s.Why(ctx, api.WhyRequest{ID: missed, Query: asked})
		if err != nil {
			return err
		}
		r.Worst = append(r.Worst, WorstQuery{ID: q.ID, Query: q.Text, Score: values[i], Why: why})
	}
	return nil
}
