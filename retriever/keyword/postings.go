package keyword

import (
	zap "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/braid/braid/retriever"
)

// A reader reads terms from every segment, and reuses its buffers from term to term. It keeps the first error.
type reader struct {
	cursors []cursor
	read    []posting
	err     error
}

type cursor struct {
	segment
	dictionary zap.TermDictionary
	postings   zap.PostingsList
	iterator   zap.PostingsIterator
}

// A posting is a chunk that holds a term, and how often it does or what it scores for that.
type posting struct {
	slot  retriever.Slot
	value float32
}

func (s *Snapshot) newReader() (*reader, error) {
	r := &reader{}
	for _, seg := range s.segments {
		dictionary, err := seg.Segment().Dictionary(termsField)
		if err != nil {
			return nil, err
		}
		r.cursors = append(r.cursors, cursor{segment: seg, dictionary: dictionary})
	}
	return r, nil
}

func (r *reader) seek(c *cursor, term []byte) bool {
	if r.err == nil {
		c.postings, r.err = c.dictionary.PostingsList(term, c.Deleted(), c.postings)
	}
	return r.err == nil
}

// knows reports whether a live chunk holds a term.
func (r *reader) knows(term string) bool {
	key := []byte(term)
	for i := range r.cursors {
		c := &r.cursors[i]
		if listed, _ := c.dictionary.Contains(key); listed && r.seek(c, key) && c.postings.Count() > 0 { // seek reports a fault
			return true
		}
	}
	return false
}

// frequencies returns the live chunks that hold a term. They are valid until the next call.
func (r *reader) frequencies(term string) []posting {
	r.read = r.read[:0]
	key := []byte(term)
	for i := range r.cursors {
		r.decode(&r.cursors[i], key)
	}
	return r.read
}

func (r *reader) decode(c *cursor, term []byte) {
	if !r.seek(c, term) {
		return
	}
	c.iterator = c.postings.Iterator(true, false, false, c.iterator)
	for {
		next, err := c.iterator.Next()
		if r.err = err; next == nil || err != nil {
			return
		}
		r.read = append(r.read, posting{c.slots[next.Number()], float32(next.Frequency())})
	}
}
