package vector

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/retriever"
)

// codes holds, for each vector, which of its coordinates lie above the center's.
// Many models put all their vectors in one narrow cone, where plain signs would all agree.
type codes struct {
	center []float32
	width  int // words for each vector
	words  []uint64
}

func newCodes(center []float32, slots int) codes {
	width := (len(center) + 63) / 64
	return codes{center: center, width: width, words: make([]uint64, slots*width)}
}

func encodeAll(vectors table, slots int, live retriever.Selection) codes {
	const samples = 4096
	center, seen, taken := make([]float32, vectors.dimensions), 0, 0
	for slot := range live.EachSet() {
		if seen%(live.Size/samples+1) == 0 {
			f32.Add(center, center, vectors.at(retriever.Slot(slot)))
			taken++
		}
		seen++
	}
	f32.Scale(center, center, 1/float32(taken))
	c := newCodes(center, slots)
	for slot := range live.EachSet() {
		c.set(retriever.Slot(slot), vectors.at(retriever.Slot(slot)))
	}
	return c
}

func (c *codes) grow(slots int) {
	c.words = append(c.words, make([]uint64, slots*c.width-len(c.words))...)
}

func (c *codes) set(slot retriever.Slot, vector []float32) {
	c.encode(c.words[int(slot)*c.width:][:c.width], vector)
}

func (c *codes) encode(code []uint64, vector []float32) {
	i := 0
	for part := range slices.Chunk(vector, 64) {
		var word uint64
		center := c.center[64*i:][:len(part)]
		for j, x := range part {
			word = word<<1 | uint64(math.Float32bits(center[j]-x)>>31)
		}
		code[i] = word
		i++
	}
}

// distances appends the Hamming distance from a code to each selected slot's, in the order of the slots.
func (c *codes) distances(out []uint16, query []uint64, selected retriever.Selection) []uint16 {
	for block, set := range selected.Words() {
		for ; set != 0; set &= set - 1 {
			slot := block*64 + bits.TrailingZeros64(set)
			out = append(out, hamming(query, c.words[slot*c.width:][:c.width]))
		}
	}
	return out
}

func hamming(a, b []uint64) uint16 {
	distance := 0
	for i, word := range b {
		distance += bits.OnesCount64(word ^ a[i])
	}
	return uint16(distance)
}
