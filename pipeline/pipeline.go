// Package pipeline starts braid's workers on a NATS connection.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/pipeline/query"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/tracing"
)

// DefaultStaleness is how far behind its log a query worker may be and still answer.
const DefaultStaleness = 30 * time.Second

// A Role is a kind of worker.
type Role uint8

// The roles. They combine with |.
const (
	Ingest Role = 1 << iota
	Query
)

// Config describes the workers of one process. Only Models is required, and Folder for the query role.
type Config struct {
	// Roles defaults to both.
	Roles Role
	// Models supplies the embedders. An [embedder.Model] is one.
	Models embedder.Source
	// Folder holds the query worker's indexes. Each worker needs its own.
	Folder string
	// Lazy loads a collection's model and index at its first request, instead of at the start.
	Lazy bool

	Streams streams.Config
	Ingest  ingest.Config
	// Capacity is the most requests in hand. It defaults to [query.DefaultCapacity].
	Capacity int
	// Staleness defaults to [DefaultStaleness].
	Staleness time.Duration

	// Traces receives the spans; see [tracing.RoomForRankings]. By default none is recorded.
	Traces trace.TracerProvider
	// TraceContent puts queries and passages in the spans.
	TraceContent bool
	// Log defaults to slog's default logger.
	Log *slog.Logger
}

// Workers are the running workers of one process.
type Workers struct {
	Streams  *streams.Streams
	ingest   *ingest.Worker
	replicas *replica.Set
	query    *query.Service
}

// Start returns once the workers take requests. Unless Lazy is set, that is when every index has caught up.
func Start(ctx context.Context, nc *nats.Conn, config Config) (*Workers, error) {
	config.Roles = cmp.Or(config.Roles, Ingest|Query)
	config.Staleness = cmp.Or(config.Staleness, DefaultStaleness)
	config.Log = cmp.Or(config.Log, slog.Default())
	w := &Workers{}
	if err := w.start(ctx, nc, config); err != nil {
		return nil, errors.Join(err, w.Stop(ctx))
	}
	return w, nil
}

func (w *Workers) start(ctx context.Context, nc *nats.Conn, config Config) (err error) {
	if config.Models == nil || config.Roles&Query != 0 && config.Folder == "" {
		return errors.New("workers need Models, and a Folder to answer queries")
	}
	if w.Streams, err = streams.Open(ctx, nc, config.Streams); err != nil {
		return err
	}
	if !config.Lazy {
		if err := w.loadModels(ctx, config); err != nil {
			return err
		}
	}
	tracer := tracing.New(config.Traces, config.TraceContent)
	if config.Roles&Query != 0 {
		if w.replicas, err = replica.Open(config.Folder, config.Staleness, w.Streams, config.Log); err != nil {
			return err
		}
		if !config.Lazy {
			if err := w.replicas.CatchUp(ctx); err != nil {
				return err
			}
		}
		if w.query, err = query.Start(nc, query.Config{
			Streams: w.Streams, Replicas: w.replicas, Models: config.Models, Tracer: tracer, Log: config.Log, Capacity: config.Capacity,
		}); err != nil {
			return err
		}
	}
	if config.Roles&Ingest != 0 {
		w.ingest, err = ingest.Start(w.Streams, config.Models, tracer, config.Log, config.Ingest)
	}
	return err
}

// loadModels refuses to start with a model that some collection cannot use.
func (w *Workers) loadModels(ctx context.Context, config Config) error {
	collections, err := w.Streams.Collections(ctx)
	if err != nil {
		return err
	}
	for _, c := range collections {
		if _, err := config.Models.For(ctx, c.Model); err != nil {
			return fmt.Errorf("collection %q: %w", c.Name, err)
		}
	}
	model, err := config.Models.Default(ctx)
	if err == nil {
		_, err = config.Ingest.Chunking(model)
	}
	return err
}

// Stop finishes the work in hand, or hands it back once ctx ends, and closes the indexes.
func (w *Workers) Stop(ctx context.Context) error {
	// Queries first: one that waits for a write needs the ingest worker.
	if w.query != nil {
		w.query.Stop(ctx)
	}
	if w.ingest != nil {
		w.ingest.Stop(ctx)
	}
	if w.replicas != nil {
		return w.replicas.Close()
	}
	return nil
}
