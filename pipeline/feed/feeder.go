// Package feed keeps Qdrant in step with the record logs, and tells queries how far it has come.
package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nuid"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
)

const (
	retryPause = time.Second
	// copiers is how many batches a worker has under way, so that it reads one while Qdrant writes another.
	copiers = 2
)

// A Feeder copies every collection's records to Qdrant, sharing the work with any other.
type Feeder struct {
	streams *streams.Streams
	server  *qdrant.Server
	log     *slog.Logger
	// grace is how long a replaced version's points stay, for the query workers that still serve it.
	grace time.Duration

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	tasks   map[string]context.CancelFunc // by generation
}

// NewFeeder returns a Feeder that is idle until [Feeder.Follow] is called.
func NewFeeder(s *streams.Streams, server *qdrant.Server, grace time.Duration, log *slog.Logger) *Feeder {
	f := &Feeder{streams: s, server: server, log: log, grace: grace, tasks: map[string]context.CancelFunc{}}
	f.life, f.stop = context.WithCancel(context.Background())
	return f
}

// Follow feeds the catalog's collections, and cleans up after those that are gone. It takes one call at a time.
func (f *Feeder) Follow(catalog *streams.Catalog) {
	wanted := map[string]func(context.Context) error{}
	for _, c := range catalog.All() {
		if c.Model.Dimensions > 0 {
			wanted[c.Generation] = func(ctx context.Context) error { return f.feed(ctx, c) }
		}
	}
	for generation, name := range catalog.Feeds {
		if !catalog.Has(generation) {
			wanted["dropped "+generation] = func(ctx context.Context) error { return f.discard(ctx, generation, name) }
		}
	}
	for key, cancel := range f.tasks {
		if wanted[key] == nil {
			cancel()
			delete(f.tasks, key)
		}
	}
	for key, task := range wanted {
		if f.tasks[key] == nil {
			ctx, cancel := context.WithCancel(f.life)
			f.tasks[key] = cancel
			f.running.Go(func() { f.persist(ctx, task) })
		}
	}
}

// Stop returns once nothing is being copied.
func (f *Feeder) Stop() {
	f.stop()
	f.running.Wait()
}

func (f *Feeder) persist(ctx context.Context, task func(context.Context) error) {
	for err := task(ctx); err != nil && ctx.Err() == nil; err = task(ctx) {
		f.log.Warn("Qdrant is not being updated", "error", err)
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
}

func (f *Feeder) discard(ctx context.Context, generation, name string) error {
	if err := f.server.Collection(name).Drop(ctx); err != nil {
		return err
	}
	return f.streams.ForgetFeed(ctx, generation)
}

// feed runs a collection's current feed until something fails.
func (f *Feeder) feed(ctx context.Context, c streams.Collection) error {
	log, err := f.streams.Log(ctx, c)
	if err != nil {
		return err
	}
	current, err := f.open(ctx, log)
	if err != nil {
		return fmt.Errorf("collection %q: %w", c.Name, err)
	}
	r := run{log: log, feed: current, points: f.server.Collection(current.Name), grace: f.grace}
	group, ctx := errgroup.WithContext(ctx)
	for range copiers {
		group.Go(func() error { return r.copy(ctx) })
	}
	group.Go(func() error { return r.prune(ctx) })
	group.Go(func() error { return r.watch(ctx) })
	return fmt.Errorf("collection %q: %w", c.Name, group.Wait())
}

// open returns the current feed, after starting one if there is none or Qdrant lacks its collection.
func (f *Feeder) open(ctx context.Context, log *streams.Log) (streams.Feed, error) {
	current, err := f.streams.Feed(ctx, log.Collection.Generation)
	if err != nil {
		return current, err
	}
	if current.Name != "" {
		if exists, err := f.server.Collection(current.Name).Exists(ctx); exists || err != nil {
			return current, err
		}
		f.log.Warn("Qdrant lacks a collection; filling a new one from the log", "collection", log.Collection.Name, "lost", current.Name)
	}
	if err := startOver(ctx, f.streams, f.server, log, current); err != nil {
		return current, err
	}
	return f.streams.Feed(ctx, log.Collection.Generation)
}

// startOver replaces a feed with a new one. The Qdrant collection comes first, so a feed in the catalog always had one.
func startOver(ctx context.Context, s *streams.Streams, server *qdrant.Server, log *streams.Log, old streams.Feed) error {
	// Stopping halfway would leave a collection that nothing refers to.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	fresh := server.Collection(fmt.Sprintf("braid-%s-%s", log.Collection.Name, nuid.Next()))
	if err := fresh.Create(ctx, log.Collection.Model.Dimensions); err != nil {
		_ = fresh.Drop(ctx) // most likely it was never made
		return err
	}
	switch err := s.ReplaceFeed(ctx, log, old, fresh.Name); {
	case errors.Is(err, streams.ErrConflict):
		if now, err := s.Feed(ctx, log.Collection.Generation); err != nil || now.Name == fresh.Name {
			return err
		}
		return fresh.Drop(ctx)
	case err != nil || old.Name == "":
		return err
	}
	return server.Collection(old.Name).Drop(ctx)
}
