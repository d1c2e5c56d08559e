// Package replica keeps a query worker's own indexes in step with the record logs.
package replica

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// A Replica is one collection's indexes, following its log. It is safe for concurrent use.
type Replica struct {
	Log *streams.Log

	staleness time.Duration
	progress  atomic.Pointer[progress]
	// wanted is the highest version that a request waits for, and hurry says that it has risen.
	wanted atomic.Uint64
	hurry  chan struct{}
	// confirmed is the last moment at which the replica is known to have held everything in the log.
	confirmed  atomic.Pointer[time.Time]
	confirming atomic.Bool
	// closed says that the log took no commits when it was last asked.
	closed atomic.Bool

	life context.Context // ends, with the cause, when the replica stops
	stop context.CancelCauseFunc
}

// progress is how far a replica has come. Each batch makes a new one.
type progress struct {
	snapshot *Snapshot
	// whole is the last version up to which no document was missing. A higher snapshot version
	// proves less: a record that is replaced before it is read moves to the log's end.
	whole uint64
	next  chan struct{} // closed by the next batch
}

// Snapshot returns the newest state, which the caller must release. It fails if
// the replica cannot confirm that it was up to date within the staleness limit.
func (r *Replica) Snapshot(ctx context.Context) (*Snapshot, error) {
	switch age := time.Since(*r.confirmed.Load()); {
	case age > r.staleness:
		if err := r.Sync(ctx); err != nil {
			return nil, err
		}
	case age > r.staleness/4 && r.confirming.CompareAndSwap(false, true):
		go func() {
			defer r.confirming.Store(false)
			ctx, cancel := context.WithTimeout(r.life, r.staleness)
			defer cancel()
			_ = r.Sync(ctx) // a request reports the failure, once the limit has passed
		}()
	}
	for r.life.Err() == nil {
		if snapshot := r.progress.Load().snapshot; snapshot.Retain() {
			return snapshot, nil
		}
	}
	return nil, r.unavailable(context.Cause(r.life))
}

// Sync returns once every write that was committed before the call is searchable.
func (r *Replica) Sync(ctx context.Context) error {
	began := time.Now()
	for target := uint64(0); ; {
		p := r.progress.Load()
		end, open, err := r.Log.State(ctx)
		if errors.Is(err, streams.ErrDropped) {
			r.stop(err)
		}
		if err != nil {
			return r.unavailable(err)
		}
		if r.closed.Store(!open); target == 0 {
			target = end
		}
		if p.snapshot.Version >= end || p.whole >= target {
			r.confirmed.Store(&began)
			return nil
		}
		r.want(end)
		select {
		case <-p.next:
		case <-r.life.Done():
			return r.unavailable(context.Cause(r.life))
		case <-ctx.Done():
			return api.Errorf(api.Timeout, "this worker's index of %q is still catching up: it is at version %d of %d", r.Log.Collection.Name, p.snapshot.Version, end)
		}
	}
}

// MayBeRetired reports whether the last [Replica.Sync] found the log closed, as it is during and after a migration's switch.
func (r *Replica) MayBeRetired() bool { return r.closed.Load() }

// Version returns that of the newest snapshot.
func (r *Replica) Version() uint64 { return r.progress.Load().snapshot.Version }

// Size returns that of the newest snapshot.
func (r *Replica) Size() (documents, chunks int) {
	snapshot := r.progress.Load().snapshot
	return snapshot.Documents, snapshot.Corpus.Live().Size
}

// Lag returns how many versions the replica is behind the log.
func (r *Replica) Lag(ctx context.Context) (uint64, error) {
	end, err := r.Log.End(ctx)
	return end - min(end, r.Version()), err
}

func (r *Replica) want(version uint64) {
	for wanted := r.wanted.Load(); wanted < version && !r.wanted.CompareAndSwap(wanted, version); {
		wanted = r.wanted.Load()
	}
	select {
	case r.hurry <- struct{}{}:
	default:
	}
}

func (r *Replica) unavailable(cause error) error {
	return fmt.Errorf("%w: %w", api.Errorf(api.Unavailable, "this worker's index of %q is not up to date", r.Log.Collection.Name), cause)
}
