package vector

import (
	"math/bits"
	"slices"

	"github.com/braid/braid/retriever"
)

// weightBits is the precision of a dimension's weight: how far from the center the query lies in it.
const weightBits = 4

// A probe is a query, in the form that is compared with codes.
type probe struct {
	*codes
	// The masks leave out the bits where the query lies nearest the center. They say little, and add noise.
	patterns []pattern
	// weights holds, for each plane, the lowest bit of each dimension's weight, then the next, and so on.
	weights [][weightBits]code
}

func (c *codes) probe(query fixed) probe {
	const maskedBelow = 0.65 // of the mean offset: about two dimensions in five
	offsets, total := make([]int, len(query)), 0
	for i, x := range query {
		offsets[i] = max(int(x)-int(c.center[i]), int(c.center[i])-int(x))
		total += offsets[i]
	}
	cutoff, perLevel := int(maskedBelow*float64(total)/float64(len(query))), float64(max(slices.Max(offsets), 1))/(1<<weightBits-1)
	p := probe{codes: c, patterns: make([]pattern, len(c.planes)), weights: make([][weightBits]code, len(c.planes))}
	for i := range p.patterns {
		p.patterns[i].signs = above(query[i*codeBits:], c.center[i*codeBits:])
	}
	for i, offset := range offsets {
		plane, word, bit := i/codeBits, i%codeBits/64, i%64
		p.patterns[plane].mask[word] |= uint64(cutoff-offset) >> 63 << bit
		for level, weight := 0, uint64(float64(offset)/perLevel+0.5); level < weightBits; level++ {
			p.weights[plane][level][word] |= weight >> level & 1 << bit
		}
	}
	return p
}

// shortlist returns at least n of the selected slots, the most promising first.
func (p probe) shortlist(selected retriever.Selection, n int) []retriever.Slot {
	slots := p.nearest(selected, n)
	shortfalls := p.shortfalls(slots)
	// They are small numbers, so counting sorts them ten times as fast as comparing.
	places := make([]int32, slices.Max(shortfalls)+2)
	for _, shortfall := range shortfalls {
		places[shortfall+1]++
	}
	for i := 1; i < len(places); i++ {
		places[i] += places[i-1]
	}
	sorted := make([]retriever.Slot, len(slots))
	for i, shortfall := range shortfalls {
		sorted[places[shortfall]] = slots[i]
		places[shortfall]++
	}
	return sorted
}

// shortfalls is a finer distance than counting bits: each bit that differs from the query's adds its dimension's weight.
func (p probe) shortfalls(slots []retriever.Slot) []int32 {
	sums := make([]int32, len(slots))
	var gathered [32]code // in a loop of their own, the reads wait for memory side by side
	for i, plane := range p.planes {
		for first := 0; first < len(slots); first += len(gathered) {
			batch := slots[first:min(first+len(gathered), len(slots))]
			for j, slot := range batch {
				plane[slot/64].get(int(slot%64), &gathered[j])
			}
			for j := range batch {
				sums[first+j] += weigh(&gathered[j], &p.patterns[i].signs, &p.weights[i])
			}
		}
	}
	return sums
}

func weigh(c, signs *code, weights *[weightBits]code) int32 {
	sum := 0
	for w, word := range c {
		differing := word ^ signs[w]
		sum += bits.OnesCount64(differing&weights[0][w]) + bits.OnesCount64(differing&weights[1][w])<<1 +
			bits.OnesCount64(differing&weights[2][w])<<2 + bits.OnesCount64(differing&weights[3][w])<<3
	}
	return int32(sum)
}
