// Package keyword is the keyword retriever: BM25 over bleve's postings.
//
// bleve's own scorer is not BM25, and counts deleted documents in its
// statistics, so braid uses bleve only to store postings and a payload for each chunk.
package keyword

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

var stateKey = []byte("state")

// An Index is a bleve index on disk. One goroutine at a time may call its
// methods; its snapshots serve any number.
type Index struct {
	bleve    index.Index
	queue    *index.AnalysisQueue
	analyzer *analyzer.Analyzer
	statistics
	tables map[uint64][]retriever.Slot // each segment's documents, by segment id
}

// statistics is what scoring needs besides postings. Snapshots share entries, since no slot that one holds is written.
type statistics struct {
	entries                     []entryID // by slot
	chunkTotals, documentTotals population
}

func (s *statistics) add(id entryID) {
	if missing := int(id.slot) + 1 - len(s.entries); missing > 0 {
		s.entries = append(s.entries, make([]entryID, missing)...)
	}
	s.entries[id.slot] = id
	s.count(id, 1)
}

func (s *statistics) count(id entryID, sign int64) {
	if s.chunkTotals.count(id.length, sign); id.slot == id.head {
		s.documentTotals.count(id.documentLength, sign)
	}
}

// A Batch is a set of changes that become durable and visible together.
type Batch struct {
	// Add holds the entries of each new document.
	Add    [][]Entry
	Remove []retriever.Slot
	// State is the caller's own checkpoint.
	State []byte
}

// An Entry is a chunk for a slot that is free.
type Entry struct {
	Slot    retriever.Slot
	Text    Text   // is indexed
	Payload []byte // is stored
}

// Open opens the index in a folder, or starts one there.
func Open(folder string, a *analyzer.Analyzer) (*Index, error) {
	x := &Index{queue: index.NewAnalysisQueue(cores.Count), analyzer: a}
	var err error
	x.bleve, err = scorch.NewScorch(scorch.Name, map[string]any{"path": folder, "bolt_timeout": "1s"}, x.queue)
	if err == nil {
		err = x.bleve.Open()
	}
	if err != nil {
		x.queue.Close()
		return nil, fmt.Errorf("open keyword index: %w", err)
	}
	if err := x.load(); err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

func (x *Index) load() error {
	reader, err := x.bleve.Reader()
	if err != nil {
		return err
	}
	defer reader.Close()
	x.tables = map[uint64][]retriever.Slot{}
	for _, seg := range reader.(*scorch.IndexSnapshot).Segments() {
		if x.tables[seg.Id()], err = readSlots(seg, x.add); err != nil {
			return err
		}
	}
	return nil
}

// Apply returns once the batch is on disk. After an error the Index must be closed.
func (x *Index) Apply(b Batch) error {
	batch := index.NewBatch()
	for _, slot := range b.Remove {
		batch.Delete(x.entries[slot].String())
		x.count(x.entries[slot], -1)
	}
	analyzed := make([][]analyzedEntry, len(b.Add))
	var analysts sync.WaitGroup
	for first := range min(cores.Count, len(b.Add)) {
		analysts.Go(func() {
			for i := first; i < len(b.Add); i += cores.Count {
				analyzed[i] = analyzeDocument(x.analyzer, b.Add[i])
			}
		})
	}
	analysts.Wait()
	for _, entry := range slices.Concat(analyzed...) {
		batch.Update(entry.document)
		x.add(entry.id)
	}
	batch.SetInternal(stateKey, b.State)
	if err := x.bleve.Batch(batch); err != nil {
		return fmt.Errorf("write keyword index: %w", err)
	}
	return nil
}

// Close closes the index. Its snapshots must be closed too.
func (x *Index) Close() error {
	defer x.queue.Close()
	return x.bleve.Close()
}
