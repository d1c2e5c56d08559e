package main

import (
	"fmt"

	"github.com/braid/braid/eval"
	"github.com/braid/braid/internal/printable"
	"github.com/braid/braid/internal/stats"
)

// print writes an evaluation as tables.
func (e *evaluation) print() error {
	fmt.Println(printable.Line(fmt.Sprintf("%s: %d documents, %d chunks, %d queries; embedder %s %s", e.Set, e.Documents, e.Chunks, e.Queries, e.Embedder, e.Precision)))
	perRun := func(cell func(run string) any, first ...any) []any {
		for _, run := range e.Runs {
			first = append(first, cell(run))
		}
		return first
	}
	name := func(run string) any { return run }
	rows := [][]any{perRun(name, "")}
	for _, metricName := range eval.MetricNames {
		metric := eval.Metric{Name: metricName, K: e.K}
		rows = append(rows, perRun(func(run string) any { return fmt.Sprintf("%.4f", metric.Of(e.Modes[run])) }, metric))
	}
	header := perRun(name, e.Metric+" ±95%", "queries")
	if e.Classes[0].Gain != nil {
		header = append(header, e.Final()+" less the best side")
	}
	rows = append(rows, nil, header)
	for _, c := range e.Classes {
		row := perRun(func(run string) any { return describeEstimate("%.3f", c.Runs[run]) }, c.Class, c.Runs[e.Final()].N)
		if c.Gain != nil {
			row = append(row, describeDifference(*c.Gain)+" against "+c.BestSide)
		}
		rows = append(rows, row)
	}
	if err := printRows(rows...); err != nil {
		return err
	}
	recall := e.CandidateRecall
	fmt.Printf("\nrelevant documents among the candidates: keyword %.1f%%, vector %.1f%%, either %.1f%%\n", 100*recall[eval.KeywordRun], 100*recall[eval.VectorRun], 100*recall["union"])
	fmt.Printf("%s latency: p50 %.1f ms, p95 %.1f ms, p99 %.1f ms\n", e.Final(), e.Latency.P50, e.Latency.P95, e.Latency.P99)
	e.printWorst()
	return nil
}

func (e *evaluation) printWorst() {
	if len(e.Worst) > 0 {
		fmt.Println("\nworst queries:")
	}
	for _, w := range e.Worst {
		fmt.Println(printable.Line(fmt.Sprintf("%.3f  %s  %.200s", w.Score, w.ID, w.Query)))
		fmt.Println(printable.Line(fmt.Sprintf("       %s, %s", w.Why.ID, verdict(w.Why))))
		if w.Why.Remedy != nil {
			fmt.Println(printable.Line("       " + describeRemedy(w.Why.Remedy)))
		}
	}
}

func describeEstimate(format string, e stats.Estimate) string {
	if e.N == 0 {
		return "-"
	}
	if e.N == 1 {
		return fmt.Sprintf(format, e.Mean)
	}
	return fmt.Sprintf(format+" ±%.3f", e.Mean, max(e.High-e.Mean, e.Mean-e.Low))
}

func describeDifference(d stats.Difference) string {
	return fmt.Sprintf("%s, p = %.2g", describeEstimate("%+.3f", d.Estimate), d.P)
}
