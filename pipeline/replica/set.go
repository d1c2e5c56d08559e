package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// errDamaged is the cause of a replica's stop that deletes its indexes, to build them again from the log.
var errDamaged = errors.New("the index is damaged")

// A Set is a worker's replicas, each opened when it is first needed. It is safe for concurrent use.
type Set struct {
	folder    string
	staleness time.Duration
	streams   *streams.Streams
	log       *slog.Logger
	lock      *flock.Flock

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	members map[string]*member            // by generation
	inUse   map[string]streams.Collection // by name, as last looked up
}

// A member is one run of a collection's replica, from opening to closing.
type member struct {
	opened, gone chan struct{}
	replica      *Replica
	err          error
}

// Open takes a folder for a worker's indexes. A replica that cannot confirm for
// longer than staleness that it holds its whole log stops answering.
func Open(folder string, staleness time.Duration, s *streams.Streams, log *slog.Logger) (*Set, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another worker is using the indexes in %s; give each query worker its own folder", folder)
	}
	set := &Set{folder: folder, staleness: staleness, streams: s, log: log, lock: lock, members: map[string]*member{}, inUse: map[string]streams.Collection{}}
	set.life, set.stop = context.WithCancel(context.Background())
	return set, nil
}

// Get returns the replica of a collection's generation in use. The error is [api.NotFound] if there is no such collection.
func (s *Set) Get(ctx context.Context, name string) (*Replica, error) {
	s.mu.Lock()
	c, known := s.inUse[name]
	s.mu.Unlock()
	if known {
		if r, err := s.Of(ctx, c); !errors.Is(err, streams.ErrDropped) {
			return r, err
		}
		s.Doubt(name)
	}
	c, err := s.streams.Collection(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.inUse[name] = c
	s.mu.Unlock()
	return s.Of(ctx, c)
}

// Doubt makes the next [Set.Get] ask the catalog which generation is in use.
func (s *Set) Doubt(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.inUse, name)
}

// Of returns a generation's replica.
func (s *Set) Of(ctx context.Context, c streams.Collection) (*Replica, error) {
	for name := c.Name; ; {
		m, err := s.member(c)
		if err != nil {
			return nil, err
		}
		if err := await(ctx, m.opened, name); err != nil {
			return nil, err
		}
		if m.err != nil || m.replica.life.Err() == nil {
			return m.replica, m.err
		}
		if err := await(ctx, m.gone, name); err != nil {
			return nil, err
		}
	}
}

// Has reports whether a collection's replica is open.
func (s *Set) Has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[s.inUse[name].Generation].open() != nil
}

// open returns the replica, or nil if there is no member or it has not opened.
func (m *member) open() *Replica {
	if m == nil {
		return nil
	}
	select {
	case <-m.opened:
		return m.replica
	default:
		return nil
	}
}

func await(ctx context.Context, event <-chan struct{}, name string) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return api.Errorf(api.Unavailable, "this worker is still opening its index of %q", name)
	}
}

func (s *Set) member(c streams.Collection) (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, api.Errorf(api.Unavailable, "this worker is stopping")
	}
	m := s.members[c.Generation]
	if m == nil {
		m = &member{opened: make(chan struct{}), gone: make(chan struct{})}
		s.members[c.Generation] = m
		s.running.Go(func() { s.run(c, m) })
	}
	return m, nil
}

// run opens a replica and follows its log. Whatever ends it, the next request starts another.
func (s *Set) run(c streams.Collection, m *member) {
	forget := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.members, c.Generation)
	}
	f, err := s.open(c)
	if m.err = err; err != nil {
		forget()
		close(m.opened)
		return
	}
	m.replica = f.Replica
	close(m.opened)

	cause := f.run()
	f.progress.Load().snapshot.Release()
	err = f.store.close()
	if errors.Is(cause, errDamaged) || errors.Is(cause, streams.ErrDropped) {
		err = errors.Join(err, os.RemoveAll(s.path(f.Log.Collection)))
	}
	if s.life.Err() == nil {
		s.log.Warn("closed an index", "collection", c.Name, "cause", errors.Join(cause, err))
	}
	forget()
	close(m.gone)
}

func (s *Set) path(c streams.Collection) string { return filepath.Join(s.folder, c.Generation) }

func (s *Set) open(collection streams.Collection) (*follower, error) {
	log, err := s.streams.Log(s.life, collection)
	if err != nil {
		return nil, err
	}
	end, err := log.End(s.life)
	if err != nil {
		return nil, err
	}
	indexes, err := openStore(s.path(collection), collection, end)
	if err != nil {
		s.log.Warn("building an index again from the log", "collection", collection.Name, "cause", err)
		if err = os.RemoveAll(s.path(collection)); err == nil {
			indexes, err = openStore(s.path(collection), collection, end)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("index of %q: %w", collection.Name, err)
	}
	f := &follower{Replica: &Replica{Log: log, staleness: s.staleness, hurry: make(chan struct{}, 1)}, store: indexes}
	f.confirmed.Store(&time.Time{})
	if err := f.publish(0); err != nil {
		return nil, errors.Join(err, indexes.close())
	}
	f.life, f.stop = context.WithCancelCause(s.life)
	return f, nil
}

// CatchUp returns once every collection's replica is up to date.
func (s *Set) CatchUp(ctx context.Context, catalog *streams.Catalog) error {
	for _, c := range catalog.Collections {
		replica, err := s.Get(ctx, c.Name)
		if err == nil {
			err = replica.Sync(ctx)
		}
		// A drop that was cut short leaves an entry with no log.
		if err != nil && api.CodeOf(err) != api.NotFound && !errors.Is(err, streams.ErrDropped) {
			return err
		}
	}
	return nil
}

// Warm starts to follow every collection, so that no request has to wait for a replay.
func (s *Set) Warm(catalog *streams.Catalog) {
	for _, c := range catalog.All() {
		_, _ = s.member(c) // fails only when the set is closed
	}
}

// Forget stops the replicas of generations that have been dropped, and deletes their indexes.
func (s *Set) Forget(ctx context.Context, catalog *streams.Catalog) error {
	s.mu.Lock()
	maps.DeleteFunc(s.inUse, func(name string, c streams.Collection) bool { now, _ := catalog.Find(name); return now != c })
	s.mu.Unlock()
	folders, err := os.ReadDir(s.folder)
	for _, folder := range folders {
		generation := folder.Name()
		if _, err := os.Stat(keywordPath(filepath.Join(s.folder, generation))); err != nil || catalog.Has(generation) {
			continue
		}
		// It may be newer than the catalog at hand; its log is the proof.
		if _, err := s.streams.Log(ctx, streams.Collection{Generation: generation}); !errors.Is(err, streams.ErrDropped) {
			continue
		}
		if r := s.following(generation); r != nil {
			r.stop(streams.ErrDropped)
		} else if err := os.RemoveAll(filepath.Join(s.folder, generation)); err != nil {
			return err
		}
	}
	return err
}

func (s *Set) following(generation string) *Replica {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[generation].open()
}

// Close closes every replica, once its snapshots have been released.
func (s *Set) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
	return s.lock.Close()
}
