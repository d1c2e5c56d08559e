// Package eval measures how well a collection ranks, on judged queries.
package eval

import (
	"maps"
	"math"
	"slices"
)

// Judgments holds one query's grades, by document id. A grade above zero is relevant.
type Judgments map[string]int

// Scores are a ranking's measures at a cutoff, as trec_eval defines them.
type Scores struct {
	// NDCG has linear gain and a discount of log2(rank + 1).
	NDCG float64 `json:"ndcg"`
	// MRR is 1 over the rank of the first relevant document, and 0 past the cutoff.
	MRR       float64 `json:"mrr"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// Score measures the first k of a ranking of distinct documents.
func Score(ranking []string, judged Judgments, k int) Scores {
	best := slices.DeleteFunc(slices.Sorted(maps.Values(judged)), func(grade int) bool { return grade <= 0 })
	if len(best) == 0 {
		return Scores{}
	}
	slices.Reverse(best)
	var scores Scores
	var grades []int
	found := 0.0
	for i, id := range ranking[:min(k, len(ranking))] {
		if grades = append(grades, max(judged[id], 0)); grades[i] > 0 {
			found++
			scores.MRR = max(scores.MRR, 1/float64(i+1))
		}
	}
	scores.NDCG = dcg(grades) / dcg(best[:min(k, len(best))])
	scores.Precision, scores.Recall = found/float64(k), found/float64(len(best))
	return scores
}

func dcg(grades []int) (sum float64) {
	for i, grade := range grades {
		sum += float64(grade) / math.Log2(float64(i+2))
	}
	return sum
}

// Mean averages the scores of several queries.
func Mean(all []Scores) (mean Scores) {
	n := float64(len(all))
	for _, s := range all {
		mean = Scores{mean.NDCG + s.NDCG/n, mean.MRR + s.MRR/n, mean.Precision + s.Precision/n, mean.Recall + s.Recall/n}
	}
	return mean
}
