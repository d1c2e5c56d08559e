package vector

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThisProcessorsScanEqualsThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() code {
		return code{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}
	}
	for range 200 {
		var b block
		for i := range 64 {
			b.set(i, draw())
		}
		var want, got [64]uint16
		p, set := pattern{draw(), draw()}, random.Uint64()
		for _, radius := range []uint16{96, 192} { // the second adds to the first
			near := addDistancesPortably(&want, &b, &p, set, radius)
			require.NotZero(t, near)
			require.Equal(t, near, addDistances(&got, &b, &p, set, radius))
		}
		for i := range 64 {
			require.True(t, set>>i&1 == 0 || got[i] == want[i])
		}
	}
}
