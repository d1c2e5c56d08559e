package replica

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/chunker"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/keyword"
	"github.com/braid/braid/retriever/vector"
)

// indexFormat is the version of an index folder. One of another version is built again from the log.
const indexFormat = 4

// A store is one collection's indexes on disk. One goroutine at a time uses it.
//
// A batch writes its vectors first, to slots that are free, and syncs them. Then
// one bleve batch commits the postings, the stored chunks and the checkpoint. A
// crash between the two leaves vectors that nothing refers to: those in free
// slots are overwritten later, and those past the checkpoint are cut off on opening.
type store struct {
	keyword      *keyword.Index
	vector       *vector.Index // nil for a keyword-only collection
	table        *retriever.Table
	fingerprints []fusion.Fingerprint // by slot
	checkpoint   checkpoint

	// snapshots holds the current one, last, and every older one back to the oldest in use.
	snapshots []*Snapshot
	open      sync.WaitGroup
}

type checkpoint struct {
	Format int `json:"format"`
	// Version is that of the last log entry applied.
	Version uint64 `json:"version"`
	Slots   int    `json:"slots"`
}

func vectorPath(folder string) string  { return filepath.Join(folder, "vectors.i16") }
func keywordPath(folder string) string { return filepath.Join(folder, "keyword") }

// apply makes entries durable. After an error the store must be closed.
func (s *store) apply(entries []streams.Entry) error {
	s.recycle()
	newest := make(map[string]uint64, len(entries))
	for _, entry := range entries {
		newest[entry.ID] = entry.Version
	}
	var batch keyword.Batch
	var vectors []vector.Entry
	for _, entry := range entries {
		if entry.Version != newest[entry.ID] {
			continue
		}
		if batch.Remove = append(batch.Remove, s.table.Remove(entry.ID)...); entry.Deleted {
			continue
		}
		doc := &retriever.Document{Summary: entry.Summary(), Version: entry.Version}
		s.table.Add(doc)
		s.fingerprints = append(s.fingerprints, make([]fusion.Fingerprint, s.table.Slots()-len(s.fingerprints))...)
		var chunks []keyword.Entry
		for number, slot := range doc.Slots {
			added := keyword.Entry{Slot: slot}
			if number < len(entry.Chunks) {
				chunk := entry.Chunks[number]
				text := entry.Text[chunk.Start:chunk.End]
				added.Text = indexedText(entry.Title, chunk.Chunk, text)
				s.fingerprints[slot] = fusion.NewFingerprint(text)
				vectors = append(vectors, vector.Entry{Slot: slot, Vector: chunk.Vector})
			}
			var err error
			if added.Payload, err = newPayload(entry, number, s.fingerprints[slot]); err != nil {
				return err
			}
			chunks = append(chunks, added)
		}
		batch.Add = append(batch.Add, chunks)
	}
	s.checkpoint = checkpoint{Format: indexFormat, Version: entries[len(entries)-1].Version, Slots: s.table.Slots()}
	current := s.snapshots[len(s.snapshots)-1]
	current.lastToHold = append(current.lastToHold, batch.Remove...)
	return s.commit(batch, vectors)
}

func indexedText(title string, chunk chunker.Chunk, text string) keyword.Text {
	indexed := keyword.Text{Context: chunker.Chunk{Headings: chunk.Headings}.Context(title), Heading: title, Body: text}
	if len(chunk.Headings) > 0 {
		indexed.Heading = chunk.Headings[len(chunk.Headings)-1]
	}
	if chunk.TableHeader != "" {
		indexed.Body = chunk.TableHeader + "\n" + text
	}
	return indexed
}

func (s *store) commit(batch keyword.Batch, vectors []vector.Entry) (err error) {
	if s.vector != nil {
		if err := s.vector.Write(s.checkpoint.Slots, vectors); err != nil {
			return err
		}
	}
	if batch.State, err = json.Marshal(s.checkpoint); err != nil {
		return err
	}
	return s.keyword.Apply(batch)
}

// recycle frees the slots of replaced chunks that no query can see any more.
func (s *store) recycle() {
	for len(s.snapshots) > 1 && s.snapshots[0].users.Load() == 0 {
		s.table.Recycle(s.snapshots[0].lastToHold)
		s.snapshots[0] = nil
		s.snapshots = s.snapshots[1:]
	}
}

// snapshot returns the store as it is now, with the caller as its one user.
func (s *store) snapshot() (*Snapshot, error) {
	postings, err := s.keyword.Snapshot()
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{
		Corpus: s.table.Corpus(), Documents: s.table.Documents(), Version: s.checkpoint.Version,
		postings: postings, fingerprints: s.fingerprints, closed: s.open.Done,
	}
	if s.vector != nil {
		snapshot.vectors = s.vector.Snapshot(snapshot.Corpus)
	}
	snapshot.users.Store(1)
	s.open.Add(1)
	s.snapshots = append(s.snapshots, snapshot)
	s.recycle()
	return snapshot, nil
}

// close waits for every snapshot to be released.
func (s *store) close() error {
	s.open.Wait()
	var errs []error
	if s.vector != nil {
		errs = append(errs, s.vector.Close())
	}
	if s.keyword != nil {
		errs = append(errs, s.keyword.Close())
	}
	return errors.Join(errs...)
}
