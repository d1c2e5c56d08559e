package vector

import (
	"math"

	"github.com/tphakala/simd/i16"
)

// A fixed is a unit vector in 16-bit fixed point. That halves the memory, moves a cosine by
// about 0.00001, and gives every kind of processor the same sums.
type fixed []int16

const one = math.MaxInt16

func newFixed(unit []float32) fixed {
	v := make(fixed, len(unit))
	for i, x := range unit {
		v[i] = int16(math.RoundToEven(float64(x) * one))
	}
	return v
}

func (v fixed) cosine(other fixed) float64 {
	return min(max(float64(i16.DotProduct(v, other))/(one*one), -1), 1)
}
