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

// A follower applies a log's entries to a store, in batches.
type follower struct {
	*Replica
	store *store
	batch []streams.Entry
	bytes int
	due   time.Time // when the batch is applied even if it is small
}

// run follows the log until the replica stops, and returns why it did.
func (f *follower) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	entries := make(chan streams.Entry)
	go func(after uint64) {
		f.stop(f.Log.Follow(f.life, after, func(entry streams.Entry) error {
			select {
			case entries <- entry:
				return nil
			case <-f.life.Done():
				return f.life.Err()
			}
		}))
	}(f.store.checkpoint.Version)

	timer := time.NewTimer(mergeCheck)
	defer timer.Stop()
	for err == nil {
		select {
		case <-f.life.Done():
			return context.Cause(f.life)
		case entry := <-entries:
			f.add(entry)
		case <-f.hurry:
		case <-timer.C:
			if p := f.progress.Load(); len(f.batch) == 0 && f.store.keyword.Merged(p.snapshot.postings) {
				err = f.publish(p.whole)
			}
		}
		if f.ready() {
			err = f.apply()
		}
		timer.Reset(f.patience())
	}
	return err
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
	if len(f.batch) == 0 {
		return false
	}
	last, wanted := f.batch[len(f.batch)-1], f.wanted.Load()
	awaited := wanted > f.store.checkpoint.Version && last.Version >= wanted
	return f.bytes >= batchBytes || awaited || !time.Now().Before(f.due)
}

func (f *follower) patience() time.Duration {
	if len(f.batch) == 0 {
		return mergeCheck
	}
	return time.Until(f.due)
}

func (f *follower) apply() error {
	began, whole := time.Now(), f.progress.Load().whole
	if err := f.store.apply(f.batch); err != nil {
		return err
	}
	for _, entry := range f.batch {
		if entry.Last {
			whole = entry.Version
		}
	}
	f.batch, f.bytes = nil, 0
	f.due = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	return f.publish(whole)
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
