package vector

import (
	"slices"

	"github.com/braid/braid/retriever"
)

// A code is one bit for each of up to 384 dimensions. Its fixed size lets the scan run without an inner loop.
type code [6]uint64

const codeBits = 64 * len(code{})

// codes holds, for each vector, which of its coordinates lie above the center's.
// Many models put all their vectors in one narrow cone, where plain signs would all agree.
type codes struct {
	center fixed
	planes [][]block // for each codeBits dimensions
}

func newCodes(center fixed, slots int) codes {
	c := codes{center: center, planes: make([][]block, (len(center)+codeBits-1)/codeBits)}
	c.grow(slots)
	return c
}

func encodeAll(vectors table, slots int, live retriever.Selection) codes {
	const samples = 4096
	sums, seen, taken := make([]int, vectors.dimensions), 0, 0
	for slot := range live.EachSet() {
		if seen%(live.Size/samples+1) == 0 {
			for i, x := range vectors.at(retriever.Slot(slot)) {
				sums[i] += int(x)
			}
			taken++
		}
		seen++
	}
	center := make(fixed, len(sums))
	for i, sum := range sums {
		center[i] = int16(sum / taken)
	}
	c := newCodes(center, slots)
	for slot := range live.EachSet() {
		c.set(retriever.Slot(slot), vectors.at(retriever.Slot(slot)))
	}
	return c
}

func (c *codes) grow(slots int) {
	c.planes = slices.Clone(c.planes) // snapshots keep the old lengths
	for i, plane := range c.planes {
		c.planes[i] = append(plane, make([]block, (slots+63)/64-len(plane))...)
	}
}

func (c *codes) set(slot retriever.Slot, vector fixed) {
	for i, plane := range c.planes {
		plane[slot/64].set(int(slot%64), above(vector[i*codeBits:], c.center[i*codeBits:]))
	}
}

// above returns which of the first codeBits values exceed their threshold.
func above(values, thresholds fixed) (c code) {
	for i := 0; i < len(c) && 64*i < len(values); i++ {
		part := values[64*i : min(64*i+64, len(values))]
		limits := thresholds[64*i:][:len(part)]
		var word uint64
		for j, x := range slices.Backward(part) {
			word = word<<1 | uint64(int(limits[j])-int(x))>>63
		}
		c[i] = word
	}
	return c
}
