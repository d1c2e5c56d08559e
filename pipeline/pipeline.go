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
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/feed"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/pipeline/journal"
	"github.com/braid/braid/pipeline/query"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/reranker"
	"github.com/braid/braid/retriever/qdrant"
	"github.com/braid/braid/tracing"
)

// DefaultStaleness is how far behind its log a query worker may be and still answer.
const DefaultStaleness = 30 * time.Second

// startPatience is how long starting waits for a NATS cluster to form, or to elect its leaders.
const startPatience = 2 * time.Minute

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
	// OneModel refuses to start if a collection uses another model than the default of Models.
	OneModel bool
	// Reranker serves the queries that ask for one. Without it they are answered in the fused order, marked degraded.
	Reranker reranker.Reranker
	// LLM answers the requests to ask. Without it they are refused.
	LLM *answer.Model
	// Folder holds the query worker's indexes. Each worker needs its own.
	Folder string
	// Lazy loads a collection's model and index at its first request, instead of at the start.
	Lazy bool

	// Qdrant, if set, is fed by the ingest role and searched by the query role.
	Qdrant *qdrant.Server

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
	// QueryLog says how long queries are kept, for feedback and experiments.
	QueryLog journal.Config
	// Metrics, if set, is where the workers' metrics are registered.
	Metrics prometheus.Registerer
	// Log defaults to slog's default logger.
	Log *slog.Logger
}

// Workers are the running workers of one process.
type Workers struct {
	Streams   *streams.Streams
	catalog   *watcher
	ingest    *ingest.Worker
	feeder    *feed.Feeder
	replicas  *replica.Set
	query     *query.Service
	journal   *journal.Writer
	metrics   *metrics.Metrics
	stopAgent func()
}

// Start returns once the workers take requests. Unless Lazy is set, that is when every index has caught up.
func Start(ctx context.Context, nc *nats.Conn, config Config) (*Workers, error) {
	config.Roles = cmp.Or(config.Roles, Ingest|Query)
	config.Staleness = cmp.Or(config.Staleness, DefaultStaleness)
	config.Log = cmp.Or(config.Log, slog.Default())
	counters, err := metrics.New(config.Metrics)
	if err != nil {
		return nil, err
	}
	for giveUp := time.Now().Add(startPatience); ; {
		w := &Workers{metrics: counters}
		err := w.start(ctx, nc, config)
		if err == nil && config.Metrics != nil {
			err = config.Metrics.Register(gauges{w})
		}
		if err == nil {
			return w, nil
		}
		stopped, cancel := context.WithCancel(ctx)
		cancel()
		if err = errors.Join(err, w.Stop(stopped)); !streams.IsPassing(err) || time.Now().After(giveUp) || ctx.Err() != nil {
			return nil, err
		}
		config.Log.Warn("waiting for NATS", "error", err)
		time.Sleep(500 * time.Millisecond)
	}
}

func (w *Workers) start(ctx context.Context, nc *nats.Conn, config Config) (err error) {
	if config.Models == nil || config.Roles&Query != 0 && config.Folder == "" {
		return errors.New("workers need Models, and a Folder to answer queries")
	}
	if w.Streams, err = streams.Open(ctx, nc, config.Streams); err != nil {
		return err
	}
	if w.catalog, err = newWatcher(ctx, w.Streams, config.Staleness); err != nil {
		return err
	}
	if !config.Lazy {
		if err := loadModels(ctx, config, w.catalog.current()); err != nil {
			return err
		}
	}
	// A replaced version stays in Qdrant for longer than any worker can go on serving it.
	agent := admin.Agent{Streams: w.Streams, Models: config.Models, Qdrant: config.Qdrant, Grace: 2 * config.Staleness}
	tracer := tracing.New(config.Traces, config.TraceContent)
	if config.Roles&Query != 0 {
		if w.replicas, err = replica.Open(config.Folder, config.Staleness, w.Streams, config.Log); err != nil {
			return err
		}
		if err := w.startJournal(ctx, config); err != nil {
			return err
		}
		agent.Roles, agent.Replicas = append(agent.Roles, "query"), w.replicas
	}
	if config.Roles&Ingest != 0 {
		if w.ingest, err = ingest.Start(w.Streams, config.Models, tracer, w.metrics, config.Log, config.Ingest); err != nil {
			return err
		}
		if agent.Roles = append(agent.Roles, "ingest"); config.Qdrant != nil {
			w.feeder = feed.NewFeeder(w.Streams, config.Qdrant, agent.Grace, config.Log)
		}
	}
	w.catalog.start(config.Log, func(ctx context.Context, before, now *streams.Catalog) error {
		return w.follow(ctx, before, now, config.Lazy)
	})
	if w.stopAgent, err = agent.Start(nc); err != nil || w.replicas == nil {
		return err
	}
	return w.serve(ctx, nc, config, tracer)
}

func (w *Workers) startJournal(ctx context.Context, config Config) (err error) {
	if config.QueryLog.Off {
		return nil
	}
	switch w.journal, err = journal.Start(ctx, w.Streams, config.QueryLog, w.metrics, config.Log); {
	case err == nil:
	case streams.IsPassing(err) || config.QueryLog != journal.Config{}:
		return fmt.Errorf("query log: %w", err)
	default: // an account may have no room for one more stream
		config.Log.Warn("queries will not be logged", "error", err)
	}
	return nil
}

func (w *Workers) serve(ctx context.Context, nc *nats.Conn, config Config, tracer *tracing.Tracer) (err error) {
	if !config.Lazy {
		if err := w.replicas.CatchUp(ctx, w.catalog.current()); err != nil {
			return err
		}
	}
	service := query.Config{
		Streams: w.Streams, Replicas: w.replicas, Models: config.Models, Reranker: config.Reranker, Catalog: w.catalog.trusted,
		LLM: config.LLM, Journal: w.journal, Tracer: tracer, Metrics: w.metrics, Log: config.Log, Capacity: config.Capacity,
	}
	if config.Qdrant != nil {
		service.Qdrant = feed.NewSearcher(w.Streams, config.Qdrant)
	}
	w.query, err = query.Start(nc, service)
	return err
}

// follow adjusts the workers to a changed catalog.
func (w *Workers) follow(ctx context.Context, before, catalog *streams.Catalog, lazy bool) error {
	if w.feeder != nil {
		w.feeder.Follow(catalog)
	}
	if w.replicas == nil {
		return nil
	}
	for _, c := range before.Collections {
		if _, exists := catalog.Find(c.Name); !exists && w.journal != nil {
			if err := w.journal.Forget(ctx, c); err != nil {
				return err
			}
		}
	}
	if !lazy {
		w.replicas.Warm(catalog)
	}
	return w.replicas.Forget(ctx, catalog)
}

// loadModels refuses to start with a model that some collection cannot use.
func loadModels(ctx context.Context, config Config, catalog *streams.Catalog) error {
	model, err := config.Models.Default(ctx)
	if err != nil {
		return err
	}
	if config.OneModel {
		config.Models = model
	}
	for _, c := range catalog.Collections {
		if _, err := config.Models.For(ctx, c.Model); err != nil {
			return fmt.Errorf("collection %q: %w", c.Name, err)
		}
	}
	_, err = config.Ingest.Collection("", model)
	return err
}

// Stop finishes the work in hand, or hands it back once ctx ends, and closes the indexes.
func (w *Workers) Stop(ctx context.Context) error {
	// Queries first: one that waits for a write needs the ingest worker.
	if w.query != nil {
		w.query.Stop(ctx)
	}
	if w.journal != nil {
		w.journal.Stop()
	}
	if w.ingest != nil {
		w.ingest.Stop(ctx)
	}
	if w.stopAgent != nil {
		w.stopAgent()
	}
	if w.catalog != nil {
		w.catalog.stop()
	}
	if w.feeder != nil {
		w.feeder.Stop()
	}
	if w.replicas != nil {
		return w.replicas.Close()
	}
	return nil
}
