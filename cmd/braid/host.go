package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/datadir"
	"github.com/braid/braid/internal/natsserver"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/reranker"
	"github.com/braid/braid/retriever/qdrant"
	"github.com/braid/braid/tracing"
)

const spanFlushTimeout = 3 * time.Second

// cleanups undoes things in the reverse of the order in which they were done.
type cleanups []func() error

func (c *cleanups) add(undo func() error) { *c = append(*c, undo) }

// run adds the errors to *err.
func (c *cleanups) run(err *error) {
	for _, undo := range slices.Backward(*c) {
		*err = errors.Join(*err, undo())
	}
}

// A host is the holder of a data folder: the process that runs the workers.
type host struct {
	dir *datadir.Dir
	// listen and token are for the embedded server, which starts unless --nats is given.
	listen, token string
	models        embedder.Source
	// lasting marks serve. Any other command stops as soon as it and its guests are done.
	lasting bool
	drain   time.Duration
	metrics prometheus.Registerer // may be nil

	nc       *nats.Conn
	url      string
	workers  *pipeline.Workers
	reranker *reranker.Lazy // may be nil
}

// start runs the workers and invites guests.
func (h *host) start(ctx context.Context, a *app, undo *cleanups) error {
	config := a.workers
	config.Models, config.Folder, config.Lazy = h.models, h.dir.Index(), !h.lasting
	config.Metrics, config.QueryLog.Off = h.metrics, config.QueryLog.Off || !h.lasting
	if !h.lasting {
		cores.KeepPriority()
	}

	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { a.log.Warn("spans were lost", "error", err) }))
	traces, err := tracing.NewProvider(ctx, h.metrics)
	if err != nil {
		return err
	}
	config.Traces = traces
	undo.add(func() error {
		if err := within(spanFlushTimeout, traces.Shutdown); err != nil {
			otel.Handle(err) // a dead collector does not fail the command
		}
		return nil
	})

	if config.LLM, err = a.model.newLLM(); err != nil {
		return err
	}
	if h.reranker = a.model.newReranker(); h.reranker != nil {
		config.Reranker = h.reranker
		undo.add(h.reranker.Close)
		if h.lasting && a.flags.Changed("reranker") { // a worker that is told which to use should not find it wrong at the first query
			if _, err := h.reranker.Load(ctx); err != nil {
				return err
			}
		}
	}
	if a.qdrant.URL != "" {
		if config.Qdrant, err = qdrant.Connect(a.qdrant); err != nil {
			return err
		}
		undo.add(config.Qdrant.Close)
	}
	if err := h.connect(a, undo); err != nil {
		return err
	}
	if h.workers, err = pipeline.Start(ctx, h.nc, config); err != nil {
		return err
	}
	undo.add(func() error { return within(h.drain, h.workers.Stop) })
	// Only serve is stopped by a signal, and then it does not wait for its guests.
	undo.add(func() error { return h.dir.SeeOut(ctx) })
	return h.dir.Publish(datadir.Address{URL: h.url, Token: h.token, Lasting: h.lasting})
}

func (h *host) connect(a *app, undo *cleanups) (err error) {
	if a.nats.url != "" {
		h.url, h.token = withoutSecrets(a.nats.url), ""
		h.nc, err = a.nats.dial(a.log)
	} else {
		server, startErr := natsserver.Start(natsserver.Config{Folder: h.dir.NATS(), Listen: h.listen, Token: h.token, Log: a.log, OnBroken: a.abort})
		if startErr != nil {
			return startErr
		}
		undo.add(func() error { server.Stop(); return nil })
		h.url = server.URL()
		h.nc, err = server.Connect(logErrors(a.log))
	}
	if err == nil {
		undo.add(closer(h.nc))
	}
	return err
}

// closer sends what is buffered, such as the last acknowledgements, and closes a connection.
func closer(nc *nats.Conn) func() error {
	return func() error {
		_ = nc.FlushTimeout(time.Second) // what is lost is delivered again
		nc.Close()
		return nil
	}
}

func within(limit time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return do(ctx)
}
