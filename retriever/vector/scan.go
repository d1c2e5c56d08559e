package vector

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/retriever"
)

const (
	// A block is the 64 slots of one word of a selection. A core takes a stripe of blocks at a time.
	stripeBlocks = 32
	// slotsPerCore is how much there must be to scan for another core to be worth waking.
	slotsPerCore = 200_000
)

// nearest returns the n slots whose codes differ from the query's in the fewest bits, and those that tie with the last.
func (p probe) nearest(selected retriever.Selection, n int) []retriever.Slot {
	words := selected.Words()
	var next atomic.Int64
	scan := func(b *ball) {
		for {
			first := int(next.Add(stripeBlocks)) - stripeBlocks
			if first >= len(words) {
				return
			}
			for block := first; block < min(first+stripeBlocks, len(words)); block++ {
				p.scanBlock(b, block, words[block])
			}
		}
	}
	balls := make([]*ball, min(selected.Size/slotsPerCore+1, cores.Count))
	var helpers sync.WaitGroup
	for i := range balls {
		balls[i] = newBall(n, len(p.center))
		defer spareBalls.Put(balls[i])
		if i > 0 {
			helpers.Go(func() { scan(balls[i]) })
		}
	}
	all := balls[0]
	scan(all)
	helpers.Wait()
	for _, other := range balls[1:] {
		for _, member := range other.members {
			all.add(member)
		}
	}
	slots := make([]retriever.Slot, 0, all.within)
	for _, member := range all.members {
		if member.distance <= all.radius {
			slots = append(slots, member.slot)
		}
	}
	return slots
}

func (p probe) scanBlock(b *ball, block int, set uint64) {
	if set == 0 {
		return
	}
	b.sums = [64]uint16{}
	for i, plane := range p.planes {
		set = addDistances(&b.sums, &plane[block], &p.patterns[i], set, b.radius)
	}
	for ; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		b.add(member{retriever.Slot(64*block + i), b.sums[i]})
	}
}

// A ball collects the nearest slots. Its radius shrinks for as long as enough of them stay within it.
type ball struct {
	members        []member // some may lie outside by now
	counts         []int32  // of members, by distance
	radius         uint16
	within, enough int32
	sums           [64]uint16 // room for one block
}

type member struct {
	slot     retriever.Slot
	distance uint16
}

var spareBalls = sync.Pool{New: func() any { return new(ball) }}

func newBall(enough, radius int) *ball {
	b := spareBalls.Get().(*ball)
	*b = ball{members: b.members[:0], counts: make([]int32, radius+1), radius: uint16(radius), enough: int32(enough)}
	return b
}

func (b *ball) add(m member) {
	if m.distance > b.radius {
		return
	}
	b.members = append(b.members, m)
	b.counts[m.distance]++
	for b.within++; b.within-b.counts[b.radius] >= b.enough; b.radius-- {
		b.within -= b.counts[b.radius]
	}
}
