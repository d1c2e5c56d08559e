package vector

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/retriever"
)

const (
	// A block is the 64 slots of one word of a selection. A core takes a stripe of blocks at a time.
	stripeBlocks = 32
	// slotsPerCore is how much there must be to scan for another core to be worth waking.
	slotsPerCore = 25_000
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
	balls := make([]*ball, min(selected.Size/slotsPerCore+1, runtime.GOMAXPROCS(0)))
	var helpers sync.WaitGroup
	for i := range balls {
		if balls[i] = newBall(n, len(p.offsets)); i > 0 {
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
	var distances [64]uint16
	for i, plane := range p.planes {
		addDistances(&distances, plane[64*block:], set, &p.signs[i], &p.masks[i])
	}
	var near uint64 // found without a branch, which would often be mispredicted
	for i, outside := 63, int(b.radius)+1; i >= 0; i-- {
		near = near<<1 | uint64(int(distances[i])-outside)>>63
	}
	for near &= set; near != 0; near &= near - 1 {
		i := bits.TrailingZeros64(near)
		b.add(member{retriever.Slot(64*block + i), distances[i]})
	}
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

// A ball collects the nearest slots. Its radius shrinks for as long as enough of them stay within it.
type ball struct {
	members        []member // some may lie outside by now
	counts         []int32  // of members, by distance
	radius         uint16
	within, enough int32
}

type member struct {
	slot     retriever.Slot
	distance uint16
}

func newBall(enough, radius int) *ball {
	return &ball{members: make([]member, 0, 6*enough), counts: make([]int32, radius+1), radius: uint16(radius), enough: int32(enough)}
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
