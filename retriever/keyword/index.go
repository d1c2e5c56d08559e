// Package keyword is the keyword retriever: textbook BM25 over bleve's postings.
//
// bleve's own scorer is not BM25, and counts deleted documents in its
// statistics, so braid uses bleve only to store postings and a payload for each chunk.
package keyword

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/braid/braid/retriever"
)

var stateKey = []byte("state")

// An Index is a bleve index on disk. One goroutine at a time may call its
// methods; its snapshots serve any number.
type Index struct {
	bleve   index.Index
	queue   *index.AnalysisQueue
	lengths []uint32             // in terms, by slot
	total   int64                // of the lengths in use
	tables  map[uint64][]entryID // what each segment's documents are, by segment id
}

// A Batch is a set of changes that become durable and visible together.
type Batch struct {
	Add    []Entry
	Remove []retriever.Slot
	// State is the caller's own checkpoint.
	State []byte
}

// An Entry is a chunk for a slot that is free.
type Entry struct {
	Slot    retriever.Slot
	Text    string // is indexed
	Payload []byte // is stored
}

// Open opens the index in a folder, or starts one there.
func Open(folder string) (*Index, error) {
	x := &Index{queue: index.NewAnalysisQueue(runtime.GOMAXPROCS(0))}
	var err error
	x.bleve, err = scorch.NewScorch(scorch.Name, map[string]any{"path": folder, "bolt_timeout": "1s"}, x.queue)
	if err == nil {
		err = x.bleve.Open()
	}
	if err != nil {
		x.queue.Close()
		return nil, fmt.Errorf("open keyword index: %w", err)
	}
	snapshot, err := x.Snapshot()
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	for _, id := range snapshot.entries() {
		x.setLength(id)
	}
	return x, snapshot.Close()
}

// Apply returns once the batch is on disk. After an error the Index must be closed.
func (x *Index) Apply(b Batch) error {
	batch := index.NewBatch()
	for _, slot := range b.Remove {
		batch.Delete(entryID{slot, x.lengths[slot]}.String())
		x.setLength(entryID{slot: slot})
	}
	for _, entry := range b.Add {
		document, id := analyze(entry)
		batch.Update(document)
		x.setLength(id)
	}
	batch.SetInternal(stateKey, b.State)
	if err := x.bleve.Batch(batch); err != nil {
		return fmt.Errorf("write keyword index: %w", err)
	}
	return nil
}

func (x *Index) setLength(id entryID) {
	if missing := int(id.slot) + 1 - len(x.lengths); missing > 0 {
		x.lengths = append(x.lengths, make([]uint32, missing)...)
	}
	x.total += int64(id.length) - int64(x.lengths[id.slot])
	x.lengths[id.slot] = id.length
}

// Close closes the index. Its snapshots must be closed too.
func (x *Index) Close() error {
	defer x.queue.Close()
	return x.bleve.Close()
}
