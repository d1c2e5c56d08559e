package replica

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/analyzer"
	"github.com/braid/braid/retriever/keyword"
	"github.com/braid/braid/retriever/vector"
)

// openStore opens or starts the indexes in a folder. logEnd is the newest version that they can rightly hold.
func openStore(folder string, collection streams.Collection, logEnd uint64) (_ *store, err error) {
	s := &store{checkpoint: checkpoint{Format: indexFormat}}
	defer func() {
		if cause := recover(); cause != nil { // bleve trusts its files
			err = fmt.Errorf("the index is damaged: %v", cause)
		}
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	language, err := analyzer.For(collection.Language)
	if err != nil {
		return nil, err
	}
	if s.keyword, err = keyword.Open(keywordPath(folder), language); err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	if s.checkpoint.Version > logEnd {
		return nil, fmt.Errorf("the index is at version %d, past the log's end at %d", s.checkpoint.Version, logEnd)
	}
	if dimensions := collection.Model.Dimensions; dimensions > 0 {
		s.vector, err = vector.Open(vectorPath(folder), dimensions, s.checkpoint.Slots)
	}
	return s, err
}

// load reads the checkpoint and the table of documents from the keyword index.
func (s *store) load() error {
	stored, err := s.keyword.Snapshot()
	if err != nil {
		return err
	}
	defer stored.Close()
	state, err := stored.State()
	if state != nil && err == nil {
		err = json.Unmarshal(state, &s.checkpoint)
	}
	if err != nil {
		return err
	}
	if s.checkpoint.Format != indexFormat {
		return fmt.Errorf("the index has format %d, not %d", s.checkpoint.Format, indexFormat)
	}
	s.fingerprints = make([]fusion.Fingerprint, s.checkpoint.Slots)
	byVersion, missing := make(map[uint64]*retriever.Document, s.checkpoint.Slots), 0
	err = stored.Payloads(func(slot retriever.Slot, data []byte) error {
		h, summary, _, _, err := payload(data).split()
		if err != nil || h.number >= uint64(s.checkpoint.Slots) {
			return errDamagedPayload
		}
		doc := byVersion[h.version]
		if doc == nil {
			doc = &retriever.Document{Version: h.version}
			byVersion[h.version] = doc
		}
		doc.Slots = append(doc.Slots, make([]retriever.Slot, max(int(h.number)+1-len(doc.Slots), 0))...)
		doc.Slots[h.number], s.fingerprints[slot] = slot, h.fingerprint
		if missing--; h.number == 0 {
			err = decodeSummary(summary, &doc.Summary)
			missing += max(doc.Chunks, 1)
		}
		return err
	})
	if err == nil && missing != 0 {
		err = errors.New("the index lacks chunks of its documents")
	}
	if err != nil {
		return err
	}
	s.table = retriever.NewTable(s.checkpoint.Slots, slices.SortedFunc(maps.Values(byVersion),
		func(a, b *retriever.Document) int { return cmp.Compare(a.Version, b.Version) }))
	return nil
}
