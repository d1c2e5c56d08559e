package keyword

import (
	"bytes"
	"errors"
	"iter"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
)

// A Snapshot is the index at one moment. It is safe for concurrent use.
type Snapshot struct {
	statistics
	bleve    *scorch.IndexSnapshot
	analyzer *analyzer.Analyzer
	segments []segment
	places   func() []place // by slot
	scorers  sync.Pool
	cache    impactCache
}

var _ retriever.Retriever = (*Snapshot)(nil)

type segment struct {
	*scorch.SegmentSnapshot
	slots []retriever.Slot // by document number
}

// A place is where bleve keeps an entry.
type place struct{ segment, number uint32 }

// Snapshot returns the index as it is now.
func (x *Index) Snapshot() (*Snapshot, error) {
	reader, err := x.bleve.Reader()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{statistics: x.statistics, bleve: reader.(*scorch.IndexSnapshot), analyzer: x.analyzer}
	s.places = sync.OnceValue(s.locate)
	s.cache.terms, s.cache.room = map[string]impacts{}, cachedPerChunk*len(s.entries)
	tables := map[uint64][]retriever.Slot{}
	for _, seg := range s.bleve.Segments() {
		slots, known := x.tables[seg.Id()]
		if !known {
			if slots, err = readSlots(seg, func(entryID) {}); err != nil {
				return nil, errors.Join(err, reader.Close())
			}
		}
		tables[seg.Id()] = slots
		s.segments = append(s.segments, segment{seg, slots})
	}
	x.tables = tables
	return s, nil
}

// Merged reports whether bleve has rearranged the index since a snapshot, which
// is then slower than a new one and keeps old files on disk.
func (x *Index) Merged(since *Snapshot) bool {
	reader, err := x.bleve.Reader()
	if err != nil {
		return false
	}
	defer reader.Close()
	return reader != since.bleve
}

// readSlots returns the slot of each of a segment's documents, and passes the ids of those that are not deleted to live.
func readSlots(seg *scorch.SegmentSnapshot, live func(entryID)) ([]retriever.Slot, error) {
	slots := make([]retriever.Slot, seg.Segment().Count())
	for number := range slots {
		data, err := seg.DocID(uint64(number))
		if err != nil {
			return nil, err
		}
		id, err := parseEntryID(data)
		if err != nil {
			return nil, err
		}
		if slots[number] = id.slot; !isDeleted(seg, number) {
			live(id)
		}
	}
	return slots, nil
}

func isDeleted(seg *scorch.SegmentSnapshot, number int) bool {
	return seg.Deleted() != nil && seg.Deleted().Contains(uint32(number))
}

// stored yields the entries that are not deleted.
func (s *Snapshot) stored() iter.Seq2[place, retriever.Slot] {
	return func(yield func(place, retriever.Slot) bool) {
		for i, seg := range s.segments {
			for number, slot := range seg.slots {
				if !isDeleted(seg.SegmentSnapshot, number) && !yield(place{uint32(i), uint32(number)}, slot) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) locate() []place {
	places := make([]place, len(s.entries))
	for at, slot := range s.stored() {
		places[slot] = at
	}
	return places
}

// Analyzer returns the one that the index was built with.
func (s *Snapshot) Analyzer() *analyzer.Analyzer { return s.analyzer }

// State returns that of the last batch, and nil for a new index.
func (s *Snapshot) State() ([]byte, error) { return s.bleve.GetInternal(stateKey) }

// Payload returns what was stored for a slot that is in use.
func (s *Snapshot) Payload(slot retriever.Slot) ([]byte, error) {
	var payload []byte
	err := s.visit(s.places()[slot], func(stored []byte) { payload = bytes.Clone(stored) })
	return payload, err
}

// Payloads calls visit with every payload, which it must not keep.
func (s *Snapshot) Payloads(visit func(slot retriever.Slot, payload []byte) error) error {
	for at, slot := range s.stored() {
		var visitErr error
		err := s.visit(at, func(stored []byte) { visitErr = visit(slot, stored) })
		if err != nil || visitErr != nil {
			return errors.Join(err, visitErr)
		}
	}
	return nil
}

func (s *Snapshot) visit(at place, use func(payload []byte)) error {
	return s.segments[at.segment].VisitDocument(uint64(at.number), func(field string, _ byte, value []byte, _ []uint64) bool {
		if field == payloadField {
			use(value)
		}
		return true
	})
}

// Close releases the snapshot. No call may be running.
func (s *Snapshot) Close() error { return s.bleve.Close() }
