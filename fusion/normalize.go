package fusion

import "math"

// A Normalizer looks at a list, which is not empty, and returns how to scale its scores.
type Normalizer func(List) func(score float64) float64

// Raw leaves scores as they are.
func Raw(List) func(float64) float64 { return func(score float64) float64 { return score } }

// MinMax maps a list's lowest score to 0 and its highest to 1. A lone
// candidate, or a list of equals, scores 1.
func MinMax(list List) func(float64) float64 { return between(list.lowest(), list.highest()) }

// Max divides by the highest score. Where scores go below 0 it is [MinMax], so
// that being found never counts for less than being missed.
func Max(list List) func(float64) float64 { return between(min(0, list.lowest()), list.highest()) }

// Bounded maps the list's Floor, and all below, to 0 and its highest score to 1.
// Unlike [MinMax], it does not stretch a difference that is only noise.
func Bounded(list List) func(float64) float64 {
	scale := between(list.Floor, list.highest())
	return func(score float64) float64 {
		if score <= list.Floor {
			return 0
		}
		return scale(score)
	}
}

// Distribution maps three sample deviations below the mean to 0 and three above
// to 1, without clamping, as Qdrant does. A lone candidate, or a list of equals, scores 0.5.
func Distribution(list List) func(float64) float64 {
	if list.lowest() == list.highest() {
		return func(float64) float64 { return 0.5 }
	}
	var mean, squares float64
	n := float64(len(list.Candidates))
	for _, c := range list.Candidates {
		mean += c.Score / n
	}
	for _, c := range list.Candidates {
		squares += (c.Score - mean) * (c.Score - mean)
	}
	deviation := math.Sqrt(squares / (n - 1))
	return between(mean-3*deviation, mean+3*deviation)
}

func between(low, high float64) func(float64) float64 {
	return func(score float64) float64 {
		if high <= low {
			return 1
		}
		return (score - low) / (high - low)
	}
}

func (l List) highest() float64 { return l.Candidates[0].Score }
func (l List) lowest() float64  { return l.Candidates[len(l.Candidates)-1].Score }
