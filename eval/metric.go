package eval

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/braid/braid/api"
)

// A Metric is one of the [Scores], at a cutoff.
type Metric struct {
	Name string
	K    int
}

// MetricNames are the names of the [Scores].
var MetricNames = []string{"nDCG", "MRR", "precision", "recall"}

// ParseMetric reads a metric such as recall@3, in any letter case. One without a cutoff gets k.
func ParseMetric(text string, k int) (Metric, error) {
	name, cutoff, hasCutoff := strings.Cut(text, "@")
	if hasCutoff {
		k, _ = strconv.Atoi(cutoff) // zero is refused below
	}
	if k < 1 || k > api.MaxLimit {
		return Metric{}, fmt.Errorf("the cutoff of a metric must be a number from 1 to %d", api.MaxLimit)
	}
	for _, known := range MetricNames {
		if strings.EqualFold(name, known) {
			return Metric{known, k}, nil
		}
	}
	return Metric{}, fmt.Errorf("metric %q is not one of %s", name, strings.Join(MetricNames, ", "))
}

func (m Metric) String() string { return fmt.Sprint(m.Name, "@", m.K) }

// Of picks the metric from a ranking's scores.
func (m Metric) Of(s Scores) float64 {
	switch m.Name {
	case "MRR":
		return s.MRR
	case "precision":
		return s.Precision
	case "recall":
		return s.Recall
	}
	return s.NDCG
}

// each returns the metric of each query's ranking.
func (m Metric) each(rankings [][]string, queries []Query) []float64 {
	values := make([]float64, len(queries))
	for i, q := range queries {
		values[i] = m.Of(Score(rankings[i], q.Judged, m.K))
	}
	return values
}
