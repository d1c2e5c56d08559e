package keyword

import (
	"context"
	"slices"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// A Result is a ranking, with what fusion needs to judge it by.
type Result struct {
	Hits []retriever.Hit
	// Perfect is the score of a chunk of average length that holds each word of the query once.
	Perfect float64
	// Identifier says that the best hit holds an identifier of the query, and Rare that hardly any other chunk does.
	Identifier, Rare bool
}

// Retrieve implements [retriever.Retriever].
func (s *Snapshot) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	result, err := s.Search(ctx, q)
	return result.Hits, err
}

// Search ranks the chunks that hold a term of the query. A chunk scores the mean of
// its own BM25 and its whole document's, which sees what a cut between chunks has
// parted. The statistics are those of all live chunks, whatever the filter.
func (s *Snapshot) Search(ctx context.Context, q retriever.Query) (result Result, err error) {
	const rare = 0.5
	err = s.score(ctx, q.Text, func(sc *scorer, terms []planned, perfect float64) {
		top := retriever.NewTop(q)
		sc.drain(terms, q.Allowed(), top)
		result = Result{Hits: top.Hits(), Perfect: perfect}
		for _, p := range terms {
			if p.Kind == analyzer.Identifier && len(result.Hits) > 0 && p.heldBy(result.Hits[0].Slot) {
				result.Identifier, result.Rare = true, result.Rare || p.rarity >= rare
			}
		}
	})
	return result, err
}

// Locate implements [retriever.Locator].
func (s *Snapshot) Locate(ctx context.Context, q retriever.Query, doc *retriever.Document) (place retriever.Place, err error) {
	err = s.score(ctx, q.Text, func(sc *scorer, terms []planned, _ float64) {
		var all retriever.Census
		sc.drain(terms, q.Allowed(), &all)
		place = all.Locate(q.Corpus, doc)
	})
	return place, err
}

// Lacking returns the words of a query, as written, that no chunk of a document holds.
func (s *Snapshot) Lacking(ctx context.Context, text string, doc *retriever.Document) (words []string, err error) {
	err = s.score(ctx, text, func(_ *scorer, terms []planned, _ float64) {
		for _, p := range terms {
			held := slices.ContainsFunc(p.chunks, func(held posting) bool { return s.entries[held.slot].head == doc.Slots[0] })
			if !held && p.Written != "" && p.Kind != analyzer.Joined && !slices.Contains(words, p.Written) {
				words = append(words, p.Written)
			}
		}
	})
	return words, err
}

// A scorer adds up one query at a time. Between queries its scores are zero.
type scorer struct {
	*Snapshot
	*reader
	chunkScores, documentScores []float32 // by slot; the second is nil where every document is one chunk
}

func (s *Snapshot) score(ctx context.Context, text string, use func(sc *scorer, terms []planned, perfect float64)) error {
	sc, _ := s.scorers.Get().(*scorer)
	if sc == nil {
		r, err := s.newReader()
		if err != nil {
			return err
		}
		if sc = (&scorer{Snapshot: s, reader: r, chunkScores: make([]float32, len(s.entries))}); s.documentTotals != s.chunkTotals {
			sc.documentScores = make([]float32, len(s.entries))
		}
	}
	terms, perfect, err := sc.plan(ctx, text)
	if err != nil {
		return err
	}
	use(sc, terms, perfect)
	s.scorers.Put(sc)
	return nil
}

// drain adds up the terms, and offers each allowed chunk that holds one.
func (sc *scorer) drain(terms []planned, allowed retriever.Selection, to retriever.Collector) {
	for _, p := range terms {
		accumulate(sc.chunkScores, p.chunks, p.weight)
		accumulate(sc.documentScores, p.documents, p.weight)
	}
	scores, floor := sc.chunkScores, to.Floor()
	for _, p := range terms { // the rarest come first, which raises the floor soonest
		for _, held := range p.chunks {
			own := scores[held.slot]
			score := own
			if scores[held.slot] = 0; sc.documentScores != nil {
				score = (own + sc.documentScores[sc.entries[held.slot].head]) / 2
			}
			if float64(score) >= floor && own > 0 && allowed.Test(uint(held.slot)) && to.Offer(held.slot, float64(score)) {
				floor = to.Floor()
			}
		}
	}
	for _, p := range terms {
		for _, held := range p.documents {
			sc.documentScores[held.slot] = 0
		}
	}
}

func accumulate(scores []float32, postings []posting, weight float32) {
	for _, p := range postings {
		scores[p.slot] += float32(weight * p.value) // the conversion keeps Arm from fusing, and so rounding otherwise
	}
}
