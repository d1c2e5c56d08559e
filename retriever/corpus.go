package retriever

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/braid/braid/api"
)

const cachedFilters = 64

// A Corpus is the chunks of a collection at one moment. Both sides of a query
// search the same Corpus, so they obey one filter and never mix versions.
type Corpus struct {
	number    uint64
	documents []listing // by version; some may be removed
	chunks    []Chunk
	live      Selection
	filtered  *lru.Cache[string, func() Selection]
}

// A listing has the version beside the document, so that a search by version reads no document.
type listing struct {
	version uint64
	doc     *Document
}

// A Selection is a set of slots. It must not be changed.
type Selection struct {
	*bitset.BitSet
	Size int
}

// Documents yields the documents with a version above the given one, oldest first.
func (c *Corpus) Documents(after uint64) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		first, _ := c.find(after + 1)
		for _, l := range c.documents[first:] {
			if c.holds(l.doc) && !yield(l.doc) {
				return
			}
		}
	}
}

// Version returns the document that has this version, or nil.
func (c *Corpus) Version(version uint64) *Document {
	at, found := c.find(version)
	if !found || !c.holds(c.documents[at].doc) {
		return nil
	}
	return c.documents[at].doc
}

func (c *Corpus) find(version uint64) (at int, found bool) {
	return slices.BinarySearchFunc(c.documents, version, func(l listing, version uint64) int { return cmp.Compare(l.version, version) })
}

func (c *Corpus) holds(doc *Document) bool {
	removed := doc.removed.Load()
	return removed == 0 || removed > c.number
}

// Chunk returns what a live slot holds.
func (c *Corpus) Chunk(slot Slot) Chunk { return c.chunks[slot] }

// Slots returns a number above every slot.
func (c *Corpus) Slots() int { return len(c.chunks) }

// Live returns every chunk.
func (c *Corpus) Live() Selection { return c.live }

// Select returns the chunks that pass a filter. Callers with the same filter share the work.
func (c *Corpus) Select(filter api.Filter) Selection {
	if filter.IsZero() {
		return c.live
	}
	key := filter.String()
	selection, found := c.filtered.Get(key)
	if !found {
		selection = sync.OnceValue(func() Selection { return c.scan(filter) })
		if earlier, found, _ := c.filtered.PeekOrAdd(key, selection); found {
			selection = earlier
		}
	}
	return selection()
}

func (c *Corpus) scan(filter api.Filter) Selection {
	passed := Selection{BitSet: bitset.New(uint(len(c.chunks)))}
	var document *Document
	var passes bool
	for slot := range c.live.EachSet() {
		if next := c.chunks[slot].Document; next != document {
			document, passes = next, filter.Match(next.Metadata)
		}
		if passes {
			passed.Set(slot)
			passed.Size++
		}
	}
	return passed
}
