// Package migrate changes a collection's model or chunking while its queries and writes go on.
//
// It builds a second generation from the log, beside the one in use, and then switches the two;
// see [streams.Generations]. All its state is in JetStream, so running it again resumes it.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/pipeline/streams"
)

// caughtUp is how short a round of copying must be for the next to be the last.
const caughtUp = 2 * time.Second

// A Migration works on one collection. It needs a worker's rights.
type Migration struct {
	Conn       *nats.Conn
	Streams    *streams.Streams
	Models     embedder.Source
	Collection string
	Log        *slog.Logger
	// Progress, if set, is told how many of the log's records have been copied.
	Progress func(done, total int)

	copier *copier
}

// Begin adds a standby generation with some settings, unless an earlier run did.
func (m *Migration) Begin(ctx context.Context, settings streams.Collection) error {
	g, err := m.Streams.Generations(ctx, m.Collection)
	switch {
	case err != nil:
		return err
	case g.Settings() == settings.Settings():
		return errors.New("the collection has these settings already")
	case g.Standby != nil && !g.Retired && g.Standby.Settings() == settings.Settings():
		return nil
	case g.Standby != nil:
		return errors.New(`an earlier migration has left a generation with other settings; delete it with "braid migrate drop"`)
	}
	log, err := m.Streams.Prepare(ctx, settings)
	if err != nil {
		return err
	}
	if g.Standby, err = &log.Collection, m.Streams.SetOpen(ctx, log.Collection, false); err == nil {
		err = m.Streams.Update(ctx, &g)
	}
	if errors.Is(err, streams.ErrConflict) {
		err = errors.Join(err, m.Streams.Discard(ctx, log.Collection))
	}
	return err
}

// Fill brings the standby up to date, and returns once every worker is ready to use it.
func (m *Migration) Fill(ctx context.Context) error {
	g, err := m.standing(ctx)
	if err != nil {
		return err
	}
	if m.copier == nil {
		// A worker that cannot load the model should say so before hours of embedding, not after.
		if err := admin.Ready(ctx, m.Conn, *g.Standby); err != nil {
			return err
		}
		if m.copier, err = m.newCopier(ctx, g); err != nil {
			return err
		}
	}
	for {
		began := time.Now()
		if err := m.copier.round(ctx); err != nil {
			return err
		}
		copying := time.Since(began)
		if err := admin.Ready(ctx, m.Conn, *g.Standby); err != nil || copying < caughtUp {
			return err
		}
	}
}

func (m *Migration) standing(ctx context.Context) (streams.Generations, error) {
	g, err := m.Streams.Generations(ctx, m.Collection)
	if err == nil && g.Standby == nil {
		err = fmt.Errorf("collection %q has no second generation", m.Collection)
	}
	return g, err
}

func (m *Migration) newCopier(ctx context.Context, g streams.Generations) (c *copier, err error) {
	c = &copier{progress: m.Progress}
	if c.from, err = m.Streams.Log(ctx, g.Collection); err != nil {
		return nil, err
	}
	if c.to, err = m.Streams.Log(ctx, *g.Standby); err != nil {
		return nil, err
	}
	c.to = c.to.Aside()
	c.rebuilder, err = ingest.NewRebuilder(ctx, g.Collection, *g.Standby, m.Models, m.Log)
	return c, err
}

// Switch fills the standby and puts it in use. The other becomes the standby, so a second Switch is a rollback.
func (m *Migration) Switch(ctx context.Context) error {
	if err := m.Fill(ctx); err != nil {
		return err
	}
	defer func() { m.copier = nil }()
	g, err := m.standing(ctx)
	if err != nil || g.Generation != m.copier.from.Collection.Generation {
		return errors.Join(errors.New("another migration has changed the collection"), err)
	}
	if err := m.swap(ctx, g); err != nil {
		return errors.Join(err, m.Streams.AbandonSwitch(context.WithoutCancel(ctx), m.Collection))
	}
	// A commit that the server had accepted as the log closed may have been stored a moment later.
	time.Sleep(2 * streams.WatchInterval)
	return m.copier.round(ctx)
}

func (m *Migration) swap(ctx context.Context, g streams.Generations) error {
	ctx, cancel := context.WithTimeout(ctx, streams.SwitchLease*3/4)
	defer cancel()
	old, next := g.Collection, *g.Standby
	g.Switching = time.Now()
	for _, step := range []func() error{
		func() error { return m.Streams.Update(ctx, &g) },
		func() error { return m.Streams.SetOpen(ctx, old, false) },
		func() error { return m.copier.round(ctx) },
		func() error { return m.Streams.SetOpen(ctx, next, true) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("the switch was given up, and nothing has changed: %w", err)
		}
	}
	g.Collection, g.Standby, g.Retired, g.Switching = next, &old, !g.Retired, time.Time{}
	return m.Streams.Update(ctx, &g)
}

// Drop deletes the standby: it gives up a migration, or the way back from one.
func (m *Migration) Drop(ctx context.Context) error {
	if err := m.Streams.AbandonSwitch(ctx, m.Collection); err != nil {
		return err
	}
	g, err := m.standing(ctx)
	if err != nil {
		return err
	}
	standby := *g.Standby
	g.Standby, g.Retired = nil, false
	if err := m.Streams.Update(ctx, &g); err != nil {
		return err
	}
	time.Sleep(2 * streams.WatchInterval) // for the queries that still use it
	return m.Streams.Discard(ctx, standby)
}
