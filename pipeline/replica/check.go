package replica

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/streams"
)

// Check compares the indexes with the log, and returns what is wrong. Writes may go on meanwhile.
func (r *Replica) Check(ctx context.Context) (problems []string, err error) {
	if err := r.Sync(ctx); err != nil {
		return nil, err
	}
	snapshot, err := r.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	defer func() {
		if cause := recover(); cause != nil { // bleve trusts its files
			problems, err = append(problems, fmt.Sprintf("the index cannot be read: %v", cause)), nil
		}
	}()
	wrong, accounted := 0, map[string]bool{}
	if err := r.Log.Replay(ctx, func(entry streams.Entry) error {
		accounted[entry.ID] = accounted[entry.ID] || !entry.Deleted || entry.Version > snapshot.Version
		if entry.Version <= snapshot.Version && !entry.Deleted && !snapshot.holds(entry) {
			wrong++
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for doc := range snapshot.Corpus.Documents(0) {
		if !accounted[doc.ID] {
			wrong++
		}
	}
	if wrong > 0 {
		problems = append(problems, fmt.Sprintf("%d documents differ between the index and the log", wrong))
	}
	if err := snapshot.postings.Verify(snapshot.IndexedText); err != nil {
		problems = append(problems, "keyword index: "+err.Error())
	}
	return problems, nil
}

// Rebuild deletes the indexes. The next request builds them again from the log.
func (r *Replica) Rebuild() { r.stop(errDamaged) }

func (s *Snapshot) holds(entry streams.Entry) bool {
	doc := s.Corpus.Version(entry.Version)
	if doc == nil || !sameJSON(doc.Summary, entry.Summary()) {
		return false
	}
	for i, chunk := range entry.Chunks {
		slot, text := doc.Slots[i], entry.Text[chunk.Start:chunk.End]
		passage, err := s.Passage(slot)
		if err != nil || passage.Text != text || !sameJSON(passage.Chunk, chunk.Chunk) || s.Fingerprint(slot) != fusion.NewFingerprint(text) ||
			s.vectors != nil && !s.vectors.Holds(slot, chunk.Vector) {
			return false
		}
	}
	return true
}

// sameJSON compares as a client would, to whom absent and empty are alike.
func sameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
