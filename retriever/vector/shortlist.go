package vector

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/retriever"
)

// A probe is a query, in the form that is compared with codes.
type probe struct {
	*codes
	offsets []float32 // the query less the center
	// masks leaves out the bits where the query lies nearest the center. They say little, and add noise.
	signs, masks []code
}

func (c *codes) probe(query []float32) probe {
	const maskedBelow = 0.65 // of the mean offset: about two dimensions in five
	p := probe{codes: c, offsets: make([]float32, len(query))}
	f32.Sub(p.offsets, query, c.center)
	sizes := make([]float32, len(query))
	f32.Abs(sizes, p.offsets)
	cutoffs := slices.Repeat([]float32{maskedBelow * f32.Mean(sizes)}, len(query))
	for from := 0; from < len(query); from += codeBits {
		p.signs = append(p.signs, above(query[from:], c.center[from:]))
		p.masks = append(p.masks, above(sizes[from:], cutoffs[from:]))
	}
	return p
}

// shortlist returns at least n of the selected slots, the most promising first.
func (p probe) shortlist(selected retriever.Selection, n int) []retriever.Slot {
	slots := p.nearest(selected, n)
	// Sorting integers is quickest, so each estimate goes in the upper half of one, as its distance below the best possible.
	keys := make([]uint64, len(slots))
	for i, shortfall := range p.shortfalls(slots) {
		keys[i] = uint64(math.Float32bits(shortfall))<<32 | uint64(slots[i])
	}
	slices.Sort(keys)
	for i, key := range keys {
		slots[i] = retriever.Slot(key)
	}
	return slots
}

// nearest returns the n slots whose codes differ from the query's in the fewest bits, and those that tie with the last.
func (p probe) nearest(selected retriever.Selection, n int) []retriever.Slot {
	slots, found := make([]retriever.Slot, 0, 8*n), make([]uint16, 0, 8*n)
	counts := make([]int, len(p.offsets)+1)
	radius, within := len(p.offsets), 0 // the radius shrinks for as long as n slots stay within it
	for block, set := range selected.Words() {
		var distances [64]uint16
		for i, plane := range p.planes {
			if set != 0 {
				addDistances(&distances, plane[64*block:], set, &p.signs[i], &p.masks[i])
			}
		}
		for near := set & atMost(&distances, radius); near != 0; near &= near - 1 {
			i := bits.TrailingZeros64(near)
			slots, found = append(slots, retriever.Slot(64*block+i)), append(found, distances[i])
			counts[distances[i]]++
			within++
		}
		for ; within-counts[radius] >= n; radius-- {
			within -= counts[radius]
		}
	}
	kept := slots[:0]
	for i, slot := range slots {
		if int(found[i]) <= radius {
			kept = append(kept, slot)
		}
	}
	return kept
}

func addDistances(distances *[64]uint16, block []code, set uint64, signs, mask *code) {
	for ; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set) & 63
		c := &block[i]
		distances[i] += uint16(bits.OnesCount64((c[0]^signs[0])&mask[0]) + bits.OnesCount64((c[1]^signs[1])&mask[1]) +
			bits.OnesCount64((c[2]^signs[2])&mask[2]) + bits.OnesCount64((c[3]^signs[3])&mask[3]) +
			bits.OnesCount64((c[4]^signs[4])&mask[4]) + bits.OnesCount64((c[5]^signs[5])&mask[5]))
	}
}

func atMost(distances *[64]uint16, radius int) (set uint64) {
	for i := 63; i >= 0; i-- {
		set = set<<1 | uint64(int(distances[i])-radius-1)>>63
	}
	return set
}

// shortfalls is a finer distance than counting bits: each bit that differs from
// the query's weighs as much as the query's offset in that dimension.
func (p probe) shortfalls(slots []retriever.Slot) []float32 {
	sums := make([]float32, len(slots))
	for i, plane := range p.planes {
		var weights [codeBits / 8][256]float32 // of each value of each byte
		offsets := p.offsets[i*codeBits:]
		for bit, offset := range offsets[:min(codeBits, len(offsets))] {
			row, half := &weights[bit/8], 1<<(bit%8)
			for value := range half {
				row[half+value] = row[value] + max(offset, -offset)
			}
		}
		for j, slot := range slots {
			var sum float32
			for w, word := range &plane[slot] {
				d, rows := word^p.signs[i][w], weights[8*w:8*w+8]
				sum += rows[0][byte(d)] + rows[1][byte(d>>8)] + rows[2][byte(d>>16)] + rows[3][byte(d>>24)] +
					(rows[4][byte(d>>32)] + rows[5][byte(d>>40)] + rows[6][byte(d>>48)] + rows[7][byte(d>>56)])
			}
			sums[j] += sum
		}
	}
	return sums
}
