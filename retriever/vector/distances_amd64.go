package vector

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX512VPOPCNTDQ && cpu.X86.HasAVX512BW {
		addDistances = addDistancesWide
	}
}

// addDistancesWide is six times as fast. It also changes the sums of slots outside the set.
//
//go:noescape
func addDistancesWide(sums *[64]uint16, b *block, p *pattern, set uint64, radius uint16) (near uint64)
