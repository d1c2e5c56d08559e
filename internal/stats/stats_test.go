package stats_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/internal/stats"
)

// The figures are SciPy's, from ttest_rel and ttest_ind with equal_var=False.
func TestTTests(t *testing.T) {
	a, b := []float64{0.9, 0.4, 1, 0.7, 0.5}, []float64{0.5, 0.4, 0.6, 0.8, 0.1}
	paired, welch := stats.Paired(a, b), stats.Unpaired(a, b[:4])
	require.InDeltaSlice(t, []float64{-0.0891718, 0.5291718, 0.1193934}, []float64{paired.Low, paired.High, paired.P}, 1e-6)
	require.InDeltaSlice(t, []float64{-0.2131788, 0.4631788, 0.4098644}, []float64{welch.Low, welch.High, welch.P}, 1e-6)
}

func TestTooFewOrEqualSamplesProveNothing(t *testing.T) {
	for _, d := range []stats.Difference{
		stats.Paired(nil, nil), stats.Paired([]float64{1}, []float64{0}), stats.Paired([]float64{1, 2}, []float64{1, 2}), stats.Unpaired([]float64{1, 2}, nil),
	} {
		require.Equal(t, 1.0, d.P)
	}
}
