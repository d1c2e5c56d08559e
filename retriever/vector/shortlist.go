package vector

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/retriever"
)

// A probe is a query, in the form that is compared with codes.
type probe struct {
	*codes
	offsets []float32 // the query less the center
	// The masks leave out the bits where the query lies nearest the center. They say little, and add noise.
	patterns []pattern
}

func (c *codes) probe(query []float32) probe {
	const maskedBelow = 0.65 // of the mean offset: about two dimensions in five
	p := probe{codes: c, offsets: make([]float32, len(query))}
	f32.Sub(p.offsets, query, c.center)
	sizes := make([]float32, len(query))
	f32.Abs(sizes, p.offsets)
	cutoffs := slices.Repeat([]float32{maskedBelow * f32.Mean(sizes)}, len(query))
	for from := 0; from < len(query); from += codeBits {
		p.patterns = append(p.patterns, pattern{above(query[from:], c.center[from:]), above(sizes[from:], cutoffs[from:])})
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
			for w, word := range plane[slot/64].code(int(slot % 64)) {
				d, rows := word^p.patterns[i].signs[w], weights[8*w:8*w+8]
				sum += rows[0][byte(d)] + rows[1][byte(d>>8)] + rows[2][byte(d>>16)] + rows[3][byte(d>>24)] +
					(rows[4][byte(d>>32)] + rows[5][byte(d>>40)] + rows[6][byte(d>>48)] + rows[7][byte(d>>56)])
			}
			sums[j] += sum
		}
	}
	return sums
}
