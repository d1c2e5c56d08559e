package vector

import "math/bits"

// A block holds the codes of 64 slots, word by word in groups of eight, so that one instruction can work on a group.
type block [8][len(code{})][8]uint64

func (b *block) get(i int, c *code) {
	g, j := &b[i>>3&7], i&7
	c[0], c[1], c[2], c[3], c[4], c[5] = g[0][j], g[1][j], g[2][j], g[3][j], g[4][j], g[5][j]
}

func (b *block) set(i int, c code) {
	for w, word := range c {
		b[i/8%8][w][i%8] = word
	}
}

// A pattern is a query's signs, and the bits of them that count.
type pattern struct{ signs, mask code }

// addDistances adds, for each slot of a set, how many bits of its code differ from a pattern.
// It returns the slots whose sum is then within a radius.
var addDistances = addDistancesPortably

func addDistancesPortably(sums *[64]uint16, b *block, p *pattern, set uint64, radius uint16) (near uint64) {
	s, m := &p.signs, &p.mask
	for ; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set) & 63
		g, j := &b[i>>3], i&7
		sums[i] += uint16(bits.OnesCount64((g[0][j]^s[0])&m[0]) + bits.OnesCount64((g[1][j]^s[1])&m[1]) +
			bits.OnesCount64((g[2][j]^s[2])&m[2]) + bits.OnesCount64((g[3][j]^s[3])&m[3]) +
			bits.OnesCount64((g[4][j]^s[4])&m[4]) + bits.OnesCount64((g[5][j]^s[5])&m[5]))
		near |= uint64(int(sums[i])-int(radius)-1) >> 63 << i // without a branch, which would often be mispredicted
	}
	return near
}
