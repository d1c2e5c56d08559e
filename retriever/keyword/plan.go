package keyword

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// What a term counts for in a query, where a word counts 1.
const (
	// rarestWeight is that of an identifier in one chunk alone. It falls quickly
	// to 1 for a common one, which is more likely a product's name than the topic.
	rarestWeight = 2.5
	joinedWeight = 0.3
	nameWeight   = 0.5
)

// A planned term is one that a query seeks, with its scores.
type planned struct {
	analyzer.Sought
	impacts
	weight float32
	// rarity is 1 for a term in one chunk, and about 0.5 for one in five chunks of 5,000.
	rarity float64
}

func (p planned) heldBy(slot retriever.Slot) bool {
	return slices.ContainsFunc(p.chunks, func(held posting) bool { return held.slot == slot })
}

// plan returns a query's terms, the rarest first, and what a chunk of average length with each of its words once scores.
func (sc *scorer) plan(ctx context.Context, text string) (terms []planned, perfect float64, err error) {
	sought := sc.analyzer.Query(text, sc.knows)
	slices.SortStableFunc(sought, func(a, b analyzer.Sought) int { return strings.Compare(a.Term, b.Term) })
	for i, s := range sought {
		if i == 0 || s.Term != sought[i-1].Term {
			if err := cmp.Or(sc.err, ctx.Err()); err != nil {
				return nil, 0, err
			}
			if s.Kind != analyzer.Word {
				terms = append(terms, planned{impacts: sc.impacts(nameTerm(s.Term)), weight: nameWeight})
			}
			terms = append(terms, planned{Sought: s, impacts: sc.impacts(s.Term)})
		}
		p := &terms[len(terms)-1]
		idf := sc.chunkTotals.idf(len(p.chunks))
		p.rarity = math.Pow(idf/sc.chunkTotals.idf(1), 4)
		switch s.Kind {
		case analyzer.Word:
			p.weight, perfect = p.weight+1, perfect+idf
		case analyzer.Identifier:
			p.weight, perfect = p.weight+float32(1+(rarestWeight-1)*p.rarity), perfect+idf
		case analyzer.Joined:
			p.weight += joinedWeight
		}
	}
	// The order depends on the data alone, so every replica gets the same sums.
	slices.SortStableFunc(terms, func(a, b planned) int { return cmp.Compare(len(a.chunks), len(b.chunks)) })
	return terms, perfect, cmp.Or(sc.err, ctx.Err())
}
