package fusion

import (
	"cmp"
	"math"
	"slices"
)

// Rescore orders the first results by new scores, one for each. The rest follow
// as they were, with the lowest of those scores, so that scores never rise down the list.
func Rescore(results []Result, scores []float64) {
	for i, score := range scores {
		results[i].Score = score
	}
	slices.SortStableFunc(results[:len(scores)], func(a, b Result) int { return cmp.Compare(b.Score, a.Score) })
	for i := len(scores); i < len(results) && i > 0; i++ {
		results[i].Score = results[i-1].Score
	}
}

// Diversify reorders results by maximal marginal relevance (Carbonell and Goldstein, 1998). Each next result has the highest
//
//	lambda · relevance - (1 - lambda) · its greatest similarity to an earlier one
//
// where relevance is the score, scaled from 0 to 1. Scores stay as they are.
func Diversify(results []Result, lambda float64, similarity func(a, b Result) float64) {
	if len(results) == 0 {
		return
	}
	relevance := between(results[len(results)-1].Score, results[0].Score)
	nearest := make([]float64, len(results))
	for next := 1; next < len(results); next++ {
		best, bestGain := next, math.Inf(-1)
		for i := next; i < len(results); i++ {
			nearest[i] = max(nearest[i], similarity(results[next-1], results[i]))
			if gain := lambda*relevance(results[i].Score) - (1-lambda)*nearest[i]; gain > bestGain {
				best, bestGain = i, gain
			}
		}
		promote(results[next : best+1])
		promote(nearest[next : best+1])
	}
}

// promote moves the last element to the front.
func promote[T any](s []T) {
	last := s[len(s)-1]
	copy(s[1:], s)
	s[0] = last
}
