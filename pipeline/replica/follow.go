package replica

import (
	"context"
	"fmt"
	"time"

	"github.com/braid/braid/pipeline/streams"
)

const (
	batchBytes = 16 << 20
	// A batch has a fixed cost in syncs and merges. Between batches a replica rests for
	// restFactor times as long as the last took, up to longestRest, unless a request is waiting.
	restFactor  = 50
	longestRest = time.Second
	// mergeCheck is how often an idle replica looks whether bleve has merged its segments.
	mergeCheck = 2 * time.Second
)

// A follower applies a log's entries to a store in batches, and gathers the next batch while it applies one.
type follower struct {
	*Replica
	store *store
	batch []streams.Entry
	bytes int
	due   time.Time // when the batch is applied even if it is small
	// applying is not nil while another goroutine has the store. It sends how long to rest.
	applying chan time.Duration
}

// run follows the log until the replica stops, and returns why it did.
func (f *follower) run() error {
	entries := make(chan streams.Entry)
	go f.read(f.Version(), entries)
	timer := time.NewTimer(mergeCheck)
	defer timer.Stop()
	for f.life.Err() == nil {
		intake := entries
		if f.bytes >= batchBytes {
			intake = nil
		}
		select {
		case <-f.life.Done():
		case entry := <-intake:
			f.add(entry)
		case rest := <-f.applying:
			f.applying, f.due = nil, time.Now().Add(rest)
		case <-f.hurry:
		case <-timer.C:
			if f.applying == nil && len(f.batch) == 0 {
				f.guard(f.followMerge)
			}
		}
		if f.ready() {
			f.startApplying()
		}
		timer.Reset(f.patience())
	}
	if f.applying != nil {
		<-f.applying
	}
	return context.Cause(f.life)
}

func (f *follower) read(after uint64, entries chan<- streams.Entry) {
	f.stop(f.Log.Follow(f.life, after, func(entry streams.Entry) error {
		select {
		case entries <- entry:
			return nil
		case <-f.life.Done():
			return f.life.Err()
		}
	}))
}

func (f *follower) add(entry streams.Entry) {
	const perEntry = 500
	if len(f.batch) == 0 && !entry.Last {
		f.due = time.Now().Add(longestRest) // more is on its way
	}
	f.batch = append(f.batch, entry)
	f.bytes += perEntry + len(entry.Text) + 4*f.Log.Collection.Model.Dimensions*len(entry.Chunks)
}

func (f *follower) ready() bool {
	if len(f.batch) == 0 || f.applying != nil || f.life.Err() != nil {
		return false
	}
	last, wanted := f.batch[len(f.batch)-1], f.wanted.Load()
	awaited := wanted > f.Version() && last.Version >= wanted
	return f.bytes >= batchBytes || awaited || !time.Now().Before(f.due)
}

func (f *follower) patience() time.Duration {
	if len(f.batch) == 0 || f.applying != nil {
		return mergeCheck
	}
	return time.Until(f.due)
}

func (f *follower) startApplying() {
	batch, applied := f.batch, make(chan time.Duration, 1)
	f.batch, f.bytes, f.applying = nil, 0, applied
	go func() {
		began := time.Now()
		f.guard(func() error { return f.apply(batch) })
		applied <- min(restFactor*time.Since(began), longestRest)
	}()
}

// guard stops the replica if work on its store fails. A panic means damage, since bleve trusts its files.
func (f *follower) guard(work func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			f.stop(fmt.Errorf("%w: %v", errDamaged, cause))
		}
	}()
	if err := work(); err != nil {
		f.stop(err)
	}
}

func (f *follower) apply(batch []streams.Entry) error {
	if err := f.store.apply(batch); err != nil {
		return err
	}
	whole := f.progress.Load().whole
	for _, entry := range batch {
		if entry.Whole {
			whole = entry.Version
		}
	}
	return f.publish(whole)
}

func (f *follower) followMerge() error {
	if p := f.progress.Load(); f.store.keyword.Merged(p.snapshot.postings) {
		return f.publish(p.whole)
	}
	return nil
}

// publish makes the store's state the one that requests see.
func (f *follower) publish(whole uint64) error {
	snapshot, err := f.store.snapshot()
	if err != nil {
		return err
	}
	if old := f.progress.Swap(&progress{snapshot: snapshot, whole: whole, next: make(chan struct{})}); old != nil {
		close(old.next)
		old.snapshot.Release()
	}
	return nil
}
