package retriever

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A Table is the writer's side of a [Corpus]: it gives chunks their slots. A
// corpus shares the table's memory, and stays whole because a slot is written
// again only after [Table.Recycle]. One goroutine at a time may use a Table.
type Table struct {
	byID      map[string]*Document
	documents []listing
	chunks    []Chunk
	live      bitset.BitSet
	free      []Slot // the lowest is last
	corpora   uint64
}

// NewTable returns a table with the given number of slots. The documents, which
// must be in order of version, already hold theirs; the rest are free.
func NewTable(slots int, documents []*Document) *Table {
	t := &Table{byID: make(map[string]*Document, len(documents)), chunks: make([]Chunk, slots)}
	for _, doc := range documents {
		t.place(doc)
	}
	for slot, chunk := range slices.Backward(t.chunks) {
		if chunk.Document == nil {
			t.free = append(t.free, Slot(slot))
		}
	}
	return t
}

// Add gives a document its slots. Its id must be absent, and its version the highest so far.
func (t *Table) Add(doc *Document) {
	doc.Slots = make([]Slot, max(doc.Chunks, 1))
	for i := range doc.Slots {
		if last := len(t.free) - 1; last >= 0 {
			doc.Slots[i], t.free = t.free[last], t.free[:last]
		} else {
			doc.Slots[i], t.chunks = Slot(len(t.chunks)), append(t.chunks, Chunk{})
		}
	}
	t.place(doc)
}

func (t *Table) place(doc *Document) {
	t.byID[doc.ID] = doc
	t.documents = append(t.documents, listing{doc.Version, doc})
	for number, slot := range doc.Slots {
		t.chunks[slot] = Chunk{Document: doc, Number: number}
		t.live.SetTo(uint(slot), number < doc.Chunks)
	}
}

// Remove takes a document out of later corpora, and returns the slots that it held.
func (t *Table) Remove(id string) []Slot {
	doc, found := t.byID[id]
	if !found {
		return nil
	}
	delete(t.byID, id)
	doc.removed.Store(t.corpora + 1)
	for _, slot := range doc.Slots {
		t.live.Clear(uint(slot))
	}
	return doc.Slots
}

// Recycle frees removed slots that no corpus in use still holds.
func (t *Table) Recycle(slots []Slot) {
	for _, slot := range slices.Backward(slots) {
		t.chunks[slot] = Chunk{}
		t.free = append(t.free, slot)
	}
}

// Documents returns how many documents there are.
func (t *Table) Documents() int { return len(t.byID) }

// Slots returns a number above every slot.
func (t *Table) Slots() int { return len(t.chunks) }

// Corpus returns the table as it is now.
func (t *Table) Corpus() *Corpus {
	t.corpora++
	if len(t.documents) > 2*len(t.byID) {
		t.documents = slices.DeleteFunc(slices.Clone(t.documents), func(l listing) bool { return l.doc.removed.Load() != 0 })
	}
	filtered, _ := lru.New[string, func() Selection](cachedFilters) // fails only for a size below 1
	return &Corpus{
		number:    t.corpora,
		documents: t.documents,
		chunks:    t.chunks,
		live:      Selection{t.live.Clone(), int(t.live.Count())},
		filtered:  filtered,
	}
}
