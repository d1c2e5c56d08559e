package retriever

import (
	"cmp"
	"iter"
	"slices"
	"sort"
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
	documents []*Document // by version; some may be removed
	chunks    []Chunk
	live      Selection
	filtered  *lru.Cache[string, func() Selection]
}

// A Selection is a set of slots. It must not be changed.
type Selection struct {
	*bitset.BitSet
	Size int
}

// Documents yields the documents with a version above the given one, oldest first.
func (c *Corpus) Documents(after uint64) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		first := sort.Search(len(c.documents), func(i int) bool { return c.documents[i].Version > after })
		for _, doc := range c.documents[first:] {
			if c.holds(doc) && !yield(doc) {
				return
			}
		}
	}
}

// Version returns the document that has this version, or nil.
func (c *Corpus) Version(version uint64) *Document {
	at, found := slices.BinarySearchFunc(c.documents, version, func(doc *Document, version uint64) int { return cmp.Compare(doc.Version, version) })
	if !found || !c.holds(c.documents[at]) {
		return nil
	}
	return c.documents[at]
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
