// Package stats has the confidence intervals and tests that evaluations and experiments report.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Estimate is a mean, with its 95% confidence interval by Student's t.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// N is the number of samples. With fewer than two there is no interval, and Low and High are the mean.
	N int `json:"n"`
}

// A Difference is an estimate, with the two-sided probability of one as large if the truth were zero.
type Difference struct {
	Estimate
	P float64 `json:"p"`
}

// Mean estimates the mean of what the samples were drawn from.
func Mean(samples []float64) Estimate { return Paired(samples, make([]float64, len(samples))).Estimate }

// Paired is the paired t-test of a - b.
func Paired(a, b []float64) Difference {
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	mean, variance := varianceOfMean(differences)
	return difference(mean, variance, float64(len(a)-1), len(a))
}

// Unpaired is Welch's t-test of a - b.
func Unpaired(a, b []float64) Difference {
	meanA, varianceA := varianceOfMean(a)
	meanB, varianceB := varianceOfMean(b)
	variance, freedom := varianceA+varianceB, 0.0
	if min(len(a), len(b)) > 1 {
		freedom = 1
	}
	if freedom > 0 && variance > 0 {
		freedom = variance * variance / (varianceA*varianceA/float64(len(a)-1) + varianceB*varianceB/float64(len(b)-1))
	}
	return difference(meanA-meanB, variance, freedom, len(a)+len(b))
}

func varianceOfMean(samples []float64) (mean, variance float64) {
	switch len(samples) {
	case 0:
		return 0, 0
	case 1:
		return samples[0], 0
	}
	mean, variance = stat.MeanVariance(samples, nil)
	return mean, variance / float64(len(samples))
}

func difference(mean, variance, freedom float64, n int) Difference {
	d := Difference{Estimate{Mean: mean, Low: mean, High: mean, N: n}, 1}
	switch {
	case freedom < 1 || variance == 0 && mean == 0:
	case variance == 0: // all n fell on one side
		d.P = math.Pow(0.5, float64(n-1))
	default:
		t, deviation := distuv.StudentsT{Sigma: 1, Nu: freedom}, math.Sqrt(variance)
		margin := t.Quantile(0.975) * deviation
		d.Low, d.High, d.P = mean-margin, mean+margin, 2*t.Survival(math.Abs(mean)/deviation)
	}
	return d
}
