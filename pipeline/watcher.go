package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// A watcher keeps a recent copy of the catalog.
type watcher struct {
	streams   *streams.Streams
	staleness time.Duration
	latest    atomic.Pointer[reading]
	cancel    context.CancelFunc
	running   sync.WaitGroup
}

type reading struct {
	catalog *streams.Catalog
	time    time.Time
}

func newWatcher(ctx context.Context, s *streams.Streams, staleness time.Duration) (*watcher, error) {
	w := &watcher{streams: s, staleness: max(staleness, 20*streams.WatchInterval), cancel: func() {}}
	w.latest.Store(&reading{})
	return w, w.read(ctx)
}

func (w *watcher) current() *streams.Catalog { return w.latest.Load().catalog }

func (w *watcher) read(ctx context.Context) error {
	began := time.Now()
	catalog, err := w.streams.Catalog(ctx, w.current())
	if err == nil {
		w.latest.Store(&reading{catalog, began})
	}
	return err
}

// start calls changed with the catalog, and again whenever it changes or the last call failed.
func (w *watcher) start(log *slog.Logger, changed func(ctx context.Context, before, now *streams.Catalog) error) {
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.running.Go(func() {
		followed := &streams.Catalog{}
		for failing := false; ctx.Err() == nil; {
			err := w.read(ctx)
			if catalog := w.current(); err == nil && catalog != followed {
				if err = changed(ctx, followed, catalog); err == nil {
					followed = catalog
				}
			}
			if err == nil {
				err = w.endAbandonedSwitches(ctx)
			}
			if err != nil && !failing && ctx.Err() == nil {
				log.Warn("cannot follow the catalog", "error", err)
			}
			failing = err != nil
			select {
			case <-time.After(streams.WatchInterval):
			case <-ctx.Done():
			}
		}
	})
}

// endAbandonedSwitches lets writes flow again after a migration was killed in mid-switch.
func (w *watcher) endAbandonedSwitches(ctx context.Context) (err error) {
	for name, g := range w.current().Migrating {
		if !g.Switching.IsZero() && time.Since(g.Switching) > streams.SwitchLease {
			err = errors.Join(err, w.streams.AbandonSwitch(ctx, name))
		}
	}
	return err
}

func (w *watcher) stop() {
	w.cancel()
	w.running.Wait()
}

// trusted returns the catalog, unless the copy is old: old rules must let no read through.
func (w *watcher) trusted() (*streams.Catalog, error) {
	latest := w.latest.Load()
	if time.Since(latest.time) > w.staleness {
		return nil, api.Errorf(api.Unavailable, "this worker has not been able to read the catalog for %s", time.Since(latest.time).Round(time.Second))
	}
	return latest.catalog, nil
}
