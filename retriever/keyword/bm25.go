package keyword

import (
	"math"
	"sync"
)

// BM25's usual constants.
const k1, b = 1.2, 0.75

// A population is the chunks, or the documents, that a term is weighed against.
type population struct{ size, length int64 }

func (p *population) count(length uint32, sign int64) {
	if length > 0 {
		p.size, p.length = p.size+sign, p.length+sign*int64(length)
	}
}

// idf is ln(1 + (N - n + 0.5) / (n + 0.5)), where n of the N members hold a term.
func (p population) idf(holders int) float64 {
	return math.Log(1 + (float64(max(p.size-int64(holders), 0))+0.5)/(float64(holders)+0.5))
}

// bm25 returns the score of a term for a member that holds it:
//
//	idf · tf · (k1 + 1) / (tf + k1 · (1 - b + b · length / average length))
func (p population) bm25(holders int) func(frequency float32, length uint32) float32 {
	weight := float32(p.idf(holders) * (k1 + 1))
	perTerm := k1 * b * float32(p.size) / float32(max(p.length, 1))
	return func(frequency float32, length uint32) float32 {
		return weight * frequency / (frequency + k1*(1-b) + float32(perTerm*float32(length)))
	}
}

// Impacts are what one term scores, for each chunk and each document that holds it.
// A document is its head slot. Where every document is one chunk, the two are the same and documents is nil.
type impacts struct{ chunks, documents []posting }

// impacts scores a term. It uses sc.documents, which must be clear, and leaves it so.
func (sc *scorer) impacts(term string) impacts {
	if found, ok := sc.cache.get(term); ok {
		return found
	}
	held := sc.frequencies(term)
	scored := impacts{chunks: make([]posting, len(held))}
	score := sc.chunkTotals.bm25(len(held))
	for i, p := range held {
		scored.chunks[i] = posting{p.slot, score(p.value, sc.entries[p.slot].length)}
	}
	if sc.documentScores != nil {
		scored.documents = sc.documentImpacts(held)
	}
	if sc.err == nil {
		sc.cache.add(term, scored)
	}
	return scored
}

func (sc *scorer) documentImpacts(held []posting) []posting {
	frequencies, documents := sc.documentScores, make([]posting, 0, len(held))
	for _, p := range held {
		head := sc.entries[p.slot].head
		if frequencies[head] == 0 {
			documents = append(documents, posting{slot: head})
		}
		frequencies[head] += p.value
	}
	score := sc.documentTotals.bm25(len(documents))
	for i, p := range documents {
		documents[i].value, frequencies[p.slot] = score(frequencies[p.slot], sc.entries[p.slot].documentLength), 0
	}
	return documents
}

// An impactCache keeps the impacts of a snapshot's common terms: decoding them takes ten times as long as adding them up.
type impactCache struct {
	mu    sync.RWMutex
	terms map[string]impacts
	room  int // in postings
}

const (
	cachedPerChunk = 32
	leastCached    = 64
)

func (c *impactCache) get(term string) (impacts, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	found, ok := c.terms[term]
	return found, ok
}

func (c *impactCache) add(term string, added impacts) {
	size := func(x impacts) int { return cap(x.chunks) + cap(x.documents) }
	if len(added.chunks) < leastCached {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.room += size(c.terms[term]) - size(added)
	c.terms[term] = added
	for other, evicted := range c.terms { // in random order
		if c.room >= 0 {
			return
		}
		c.room += size(evicted)
		delete(c.terms, other)
	}
}
