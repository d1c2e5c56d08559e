// Package vector is the embedded vector retriever.
//
// It keeps one bit for each dimension of each vector in memory. A search scans
// those codes, and scores the nearest with the full vectors from a
// mapped file. There is no graph to build, and a filter only makes the scan shorter.
package vector

import (
	"fmt"

	"github.com/braid/braid/retriever"
)

// An Index is a file of unit vectors. One goroutine at a time may call its
// methods; its snapshots serve any number.
type Index struct {
	file  *file
	codes codes
	// Codes are made again, around a new center, once more vectors have been
	// written than the center was computed from. That costs a constant per write.
	centeredOn, written int
}

// An Entry is a vector for a slot that no open snapshot uses.
type Entry struct {
	Slot   retriever.Slot
	Vector []float32
}

// Open opens or starts an index. slots is what the caller last committed; what a crash left beyond that is dropped.
func Open(path string, dimensions, slots int) (*Index, error) {
	f, err := openFile(path, dimensions, slots)
	if err != nil {
		return nil, fmt.Errorf("open vector index: %w", err)
	}
	return &Index{file: f, codes: newCodes(make(fixed, dimensions), slots), written: 1}, nil
}

// Write grows the index to the given number of slots, and returns once the entries are on disk.
func (x *Index) Write(slots int, entries []Entry) error {
	if len(entries) == 0 && slots == x.file.slots {
		return nil
	}
	if err := x.file.resize(slots); err != nil {
		return fmt.Errorf("grow vector index: %w", err)
	}
	if err := x.file.write(entries); err != nil {
		return fmt.Errorf("write vector index: %w", err)
	}
	x.codes.grow(slots)
	for _, entry := range entries {
		x.codes.set(entry.Slot, x.file.at(entry.Slot))
	}
	x.written += len(entries)
	return x.file.disk.Sync()
}

// Snapshot returns a retriever for a corpus, all of whose chunks have been written.
func (x *Index) Snapshot(corpus *retriever.Corpus) *Snapshot {
	if live := corpus.Live(); x.written > x.centeredOn && live.Size > 0 {
		x.codes = encodeAll(x.file.table, x.file.slots, live)
		x.centeredOn, x.written = live.Size, 0
	}
	return &Snapshot{vectors: x.file.table, codes: x.codes}
}

// Close closes the index. No snapshot may be in use.
func (x *Index) Close() error { return x.file.close() }
