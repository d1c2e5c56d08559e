package feed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/qdrant"
)

const (
	// refreshAfter is how old a worker's knowledge of a feed may get while queries arrive.
	refreshAfter = time.Second
	// restAfterFailure spares the next queries the wait for a Qdrant that has just failed.
	restAfterFailure = time.Second
)

// A Searcher is the vector side of a query worker that has a Qdrant.
//
// Qdrant proposes candidates among the chunks that it has confirmed. The worker's
// own index adds those that it has not, and scores them all, so a score does not
// depend on which of the two held a chunk at the time.
type Searcher struct {
	streams *streams.Streams
	server  *qdrant.Server
	states  sync.Map // generation to *state
}

type state struct {
	progress   atomic.Pointer[progress]
	refreshing atomic.Bool
	failure    atomic.Pointer[failure]
}

// progress says that Qdrant holds every chunk up to version copied, of any snapshot from version since on.
type progress struct {
	feed          streams.Feed
	copied, since uint64
	read          time.Time
}

type failure struct {
	err  error
	time time.Time
}

// NewSearcher returns a Searcher.
func NewSearcher(s *streams.Streams, server *qdrant.Server) *Searcher {
	return &Searcher{streams: s, server: server}
}

func (s *Searcher) state(r *replica.Replica) *state {
	found, ok := s.states.Load(r.Log.Collection.Generation)
	if !ok {
		fresh := &state{}
		fresh.progress.Store(&progress{})
		found, _ = s.states.LoadOrStore(r.Log.Collection.Generation, fresh)
	}
	return found.(*state)
}

// Refresh reads how far a collection's feed has come, and returns the version up to which Qdrant has confirmed.
func (s *Searcher) Refresh(ctx context.Context, r *replica.Replica) (uint64, error) {
	p, err := s.refresh(ctx, r)
	return p.copied, err
}

func (s *Searcher) refresh(ctx context.Context, r *replica.Replica) (p progress, err error) {
	if p.feed, err = s.streams.Feed(ctx, r.Log.Collection.Generation); err != nil {
		return p, err
	}
	if p.copied, err = r.Log.Copied(ctx, p.feed); err != nil {
		return p, err
	}
	// The feed skipped records that had been replaced. Until the replica has their replacements, it would miss them in Qdrant.
	if err := r.Sync(ctx); err != nil {
		return p, err
	}
	p.since, p.read = r.Version(), time.Now()
	s.state(r).progress.Store(&p)
	return p, nil
}

// Narrow returns the chunks that the embedded index has to consider for a query.
// Nil stands for all of them, as it does along with an error from Qdrant.
func (s *Searcher) Narrow(ctx context.Context, r *replica.Replica, snapshot *replica.Snapshot, q retriever.Query) (*retriever.Selection, error) {
	st := s.state(r)
	p := st.progress.Load()
	if time.Since(p.read) > refreshAfter && st.refreshing.CompareAndSwap(false, true) {
		go func() {
			defer st.refreshing.Store(false)
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			_, _ = s.refresh(ctx, r) // older knowledge only leaves more to the embedded index
		}()
	}
	if p.copied == 0 || snapshot.Version < p.since {
		return nil, nil
	}
	hits, err := s.ask(ctx, st, p.feed, q)
	if err != nil {
		return nil, err
	}
	chosen := bitset.New(uint(q.Corpus.Slots()))
	for _, hit := range hits {
		chosen.Set(uint(hit.Slot))
	}
	for doc := range q.Corpus.Documents(p.copied) {
		if q.Filter.Match(doc.Metadata) {
			for _, slot := range doc.Slots[:doc.Chunks] {
				chosen.Set(uint(slot))
			}
		}
	}
	return &retriever.Selection{BitSet: chosen, Size: int(chosen.Count())}, nil
}

// ask leaves half of the time that remains for the embedded index to answer in Qdrant's place.
func (s *Searcher) ask(ctx context.Context, st *state, feed streams.Feed, q retriever.Query) ([]retriever.Hit, error) {
	if recent := st.failure.Load(); recent != nil && time.Since(recent.time) < restAfterFailure {
		return nil, recent.err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	began := time.Now()
	hits, err := s.server.Collection(feed.Name).Retrieve(ctx, q)
	if qdrant.IsLost(err) {
		err = fmt.Errorf("its collection %s is gone, and an ingest worker will fill a new one from the log", feed.Name)
	}
	// One caller's short deadline says nothing about Qdrant.
	if errors.Is(err, context.DeadlineExceeded) && time.Since(began) >= restAfterFailure {
		st.failure.Store(&failure{err, time.Now()})
	}
	return hits, err
}
