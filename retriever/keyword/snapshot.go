package keyword

import (
	"bytes"
	"errors"
	"iter"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"github.com/braid/braid/retriever"
)

// A Snapshot is the index at one moment. It is safe for concurrent use.
type Snapshot struct {
	reader   *scorch.IndexSnapshot
	segments []segment
	total    int64
	places   func() []place // by slot
	scorers  sync.Pool
}

var _ retriever.Retriever = (*Snapshot)(nil)

type segment struct {
	*scorch.SegmentSnapshot
	ids []entryID // by document number
}

// A place is where bleve keeps an entry.
type place struct{ segment, number uint32 }

// Snapshot returns the index as it is now.
func (x *Index) Snapshot() (*Snapshot, error) {
	reader, err := x.bleve.Reader()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{reader: reader.(*scorch.IndexSnapshot), total: x.total}
	s.places = sync.OnceValue(s.locate)
	tables := map[uint64][]entryID{}
	for _, seg := range s.reader.Segments() {
		ids, known := x.tables[seg.Id()]
		if !known {
			if ids, err = readIDs(seg); err != nil {
				return nil, errors.Join(err, reader.Close())
			}
		}
		tables[seg.Id()] = ids
		s.segments = append(s.segments, segment{seg, ids})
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
	return reader != since.reader
}

func readIDs(seg *scorch.SegmentSnapshot) ([]entryID, error) {
	ids := make([]entryID, seg.Segment().Count())
	for number := range ids {
		id, err := seg.DocID(uint64(number))
		if err != nil {
			return nil, err
		}
		if ids[number], err = parseEntryID(id); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// entries yields the entries that are not deleted.
func (s *Snapshot) entries() iter.Seq2[place, entryID] {
	return func(yield func(place, entryID) bool) {
		for i, seg := range s.segments {
			deleted := seg.Deleted()
			for number, id := range seg.ids {
				if deleted != nil && deleted.Contains(uint32(number)) {
					continue
				}
				if !yield(place{uint32(i), uint32(number)}, id) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) locate() []place {
	var places []place
	for at, id := range s.entries() {
		if missing := int(id.slot) + 1 - len(places); missing > 0 {
			places = append(places, make([]place, missing)...)
		}
		places[id.slot] = at
	}
	return places
}

// State returns that of the last batch, and nil for a new index.
func (s *Snapshot) State() ([]byte, error) { return s.reader.GetInternal(stateKey) }

// Payload returns what was stored for a slot that is in use.
func (s *Snapshot) Payload(slot retriever.Slot) ([]byte, error) {
	var payload []byte
	err := s.visit(s.places()[slot], func(stored []byte) { payload = bytes.Clone(stored) })
	return payload, err
}

// Payloads calls visit with every payload, which it must not keep.
func (s *Snapshot) Payloads(visit func(slot retriever.Slot, payload []byte) error) error {
	for at, id := range s.entries() {
		var visitErr error
		err := s.visit(at, func(stored []byte) { visitErr = visit(id.slot, stored) })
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
func (s *Snapshot) Close() error { return s.reader.Close() }
