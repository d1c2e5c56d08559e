package keyword

import (
	"context"
	"math"
	"slices"

	zap "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// BM25's usual constants.
const k1, b = 1.2, 0.75

// Retrieve implements [retriever.Retriever]. A chunk's score is the sum, over the query's terms, of
//
//	ln(1 + (N - n + 0.5) / (n + 0.5)) · tf · (k1 + 1) / (tf + k1 · (1 - b + b · length / average length))
//
// where N counts the live chunks and n those with the term, whatever the filter.
func (s *Snapshot) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	sc, _ := s.scorers.Get().(*scorer)
	if sc == nil {
		var err error
		if sc, err = s.newScorer(max(q.Corpus.Live().Size, 1)); err != nil {
			return nil, err
		}
	}
	terms := analyzer.Query(q.Text, func(term string) bool { return sc.seek(term) > 0 })
	slices.Sort(terms) // a fixed order of addition gives the same sum on every replica
	for len(terms) > 0 && sc.err == nil {
		repeats := 1
		for repeats < len(terms) && terms[repeats] == terms[0] {
			repeats++
		}
		sc.add(terms[0], repeats)
		terms = terms[repeats:]
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if sc.err != nil {
		return nil, sc.err
	}
	hits := sc.collect(q)
	s.scorers.Put(sc) // only a scorer that finished is clean
	return hits, nil
}

// A scorer adds up one query at a time, a term at a time.
type scorer struct {
	cursors       []cursor
	chunks        float64
	averageLength float32
	read          []posting
	err           error
}

// A cursor reads one segment's postings, and reuses its buffers from term to term.
type cursor struct {
	segment
	dictionary zap.TermDictionary
	postings   zap.PostingsList
	iterator   zap.PostingsIterator
	scores     []float32 // by document number
	scored     []uint32
}

type posting struct {
	number    uint32
	frequency float32
}

func (s *Snapshot) newScorer(chunks int) (*scorer, error) {
	sc := &scorer{
		chunks:        float64(chunks),
		averageLength: float32(max(s.total, 1)) / float32(chunks),
	}
	for _, seg := range s.segments {
		dictionary, err := seg.Segment().Dictionary(termsField)
		if err != nil {
			return nil, err
		}
		sc.cursors = append(sc.cursors, cursor{segment: seg, dictionary: dictionary, scores: make([]float32, len(seg.ids))})
	}
	return sc, nil
}

// seek moves every cursor to a term, and returns how many live chunks hold it.
func (sc *scorer) seek(term string) (holders uint64) {
	key := []byte(term)
	for i := range sc.cursors {
		c := &sc.cursors[i]
		postings, err := c.dictionary.PostingsList(key, c.Deleted(), c.postings)
		if err != nil {
			sc.err = err
			return 0
		}
		c.postings = postings
		holders += postings.Count()
	}
	return holders
}

func (sc *scorer) add(term string, repeats int) {
	n := float64(sc.seek(term))
	if n == 0 {
		return
	}
	weight := float32(float64(repeats) * math.Log(1+(sc.chunks-n+0.5)/(n+0.5)) * (k1 + 1))
	perTerm := k1 * b / sc.averageLength
	for i := range sc.cursors {
		c := &sc.cursors[i]
		// Decoding first leaves a loop so short that its cache misses overlap.
		for _, p := range sc.decode(c) {
			if c.scores[p.number] == 0 {
				c.scored = append(c.scored, p.number)
			}
			damping := k1*(1-b) + float32(perTerm*float32(c.ids[p.number].length))
			c.scores[p.number] += weight * p.frequency / (p.frequency + damping)
		}
	}
}

func (sc *scorer) decode(c *cursor) []posting {
	read := sc.read[:0]
	c.iterator = c.postings.Iterator(true, false, false, c.iterator)
	for {
		next, err := c.iterator.Next()
		if err != nil {
			sc.err = err
		}
		if next == nil {
			sc.read = read
			return read
		}
		read = append(read, posting{uint32(next.Number()), float32(next.Frequency())})
	}
}

// collect returns the best chunks that pass the filter, and clears the scores.
func (sc *scorer) collect(q retriever.Query) []retriever.Hit {
	allowed, top := q.Corpus.Select(q.Filter), retriever.NewTop(q)
	for i := range sc.cursors {
		c := &sc.cursors[i]
		for _, number := range c.scored {
			if score := float64(c.scores[number]); score >= top.Floor() && allowed.Test(uint(c.ids[number].slot)) {
				top.Offer(c.ids[number].slot, score)
			}
			c.scores[number] = 0
		}
		c.scored = c.scored[:0]
	}
	return top.Hits()
}
