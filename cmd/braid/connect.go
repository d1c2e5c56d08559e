package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/datadir"
	"github.com/braid/braid/internal/natsserver"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/analyzer"
)

// A purpose says what a command needs of the workers, should it have to run them itself.
type purpose int

const (
	inspecting purpose = iota // needs no model
	searching                 // needs the collection's model
	writing                   // may create the collection
	importing                 // may too, and calls loadModels itself if it has something to embed
)

// patient is for a request that may have to wait while an index is opened or built.
var patient = api.Wait{TimeoutMS: api.MaxTimeoutMS}

// withClient connects to the workers, wherever they run, and calls use.
func (a *app) withClient(ctx context.Context, p purpose, use func(*client.Client) error) (err error) {
	var undo cleanups
	defer undo.run(&err)
	nc, h, err := a.reach(ctx, p, &undo)
	if err != nil {
		return err
	}
	c, err := client.New(nc, a.collection)
	if err != nil {
		return err
	}
	if p == searching { // the model loads while the index opens; an error comes again below
		var early sync.WaitGroup
		defer early.Wait()
		early.Go(func() { _ = a.warmUp(ctx, h, p, api.Defaults{}) })
	}
	status, err := c.Status(ctx, api.StatusRequest{Wait: patient, Filter: api.Nothing})
	if err == nil {
		err = a.checkFlags(status, p, h == nil)
	}
	if err == nil {
		a.language, err = analyzer.For(status.Settings.Language)
	}
	a.loadModels = func(ctx context.Context) error { return a.warmUp(ctx, h, p, status.Defaults) }
	if err == nil && p != importing {
		err = a.loadModels(ctx)
	}
	if err != nil {
		return err
	}
	return use(c)
}

// reach returns a connection to the workers, and their host if that is this process.
func (a *app) reach(ctx context.Context, p purpose, undo *cleanups) (*nats.Conn, *host, error) {
	options := a.nats
	if options.url == "" {
		if _, err := os.Stat(a.data); errors.Is(err, os.ErrNotExist) && p < writing {
			return nil, nil, fmt.Errorf(`there is no data in %s; add some with "braid ingest PATH", or set --data or --nats`, a.data)
		}
		dir, address, err := a.enter(ctx, undo)
		if err != nil {
			return nil, nil, err
		}
		if address == nil {
			models := a.newShelf()
			undo.add(models.Close)
			h := &host{dir: dir, listen: natsserver.AnyPort, token: rand.Text(), models: models}
			err := h.start(ctx, a, undo)
			return h.nc, h, err
		}
		if options.url = address.URL; address.Token != "" {
			options = natsOptions{url: address.URL, token: address.Token}
		}
	}
	nc, err := options.dial(a.log)
	if err == nil {
		undo.add(closer(nc))
	}
	return nc, nil, err
}

// enter becomes the data folder's holder, and then returns no address, or its guest.
func (a *app) enter(ctx context.Context, undo *cleanups) (*datadir.Dir, *datadir.Address, error) {
	dir, err := datadir.Open(a.data)
	if err != nil {
		return nil, nil, fmt.Errorf("--data: %w", err)
	}
	undo.add(dir.Leave)
	defer time.AfterFunc(2*time.Second, func() { note("waiting for the process that holds %s", a.data) }).Stop()
	address, err := dir.Enter(ctx)
	return dir, address, err
}

// warmUp loads the model and the index now, so that no deadline runs while they download or open.
func (a *app) warmUp(ctx context.Context, h *host, p purpose, defaults api.Defaults) error {
	if h == nil {
		return nil
	}
	reranks := cmp.Or(ifSet(a.flags, "rerank", a.flags.GetBool), defaults.Rerank, new(false))
	if *reranks && a.flags.Lookup("rerank") != nil && h.reranker != nil {
		if _, err := h.reranker.Load(ctx); err != nil {
			return err
		}
	}
	if p == inspecting {
		return nil
	}
	collection, err := h.workers.Streams.Collection(ctx, a.collection)
	if api.CodeOf(err) == api.NotFound && p >= writing {
		model, err := h.models.Default(ctx)
		if err == nil {
			_, err = a.workers.Ingest.Collection(a.collection, model)
		}
		return err
	}
	if err == nil {
		_, err = h.models.For(ctx, collection.Model)
	}
	return err
}

// withStreams gives an operator's command the streams themselves, which takes a worker's rights.
func (a *app) withStreams(ctx context.Context, p purpose, use func(*nats.Conn, *streams.Streams) error) (err error) {
	var undo cleanups
	defer undo.run(&err)
	nc, _, err := a.reach(ctx, p, &undo)
	if err != nil {
		return err
	}
	s, err := streams.Open(ctx, nc, a.workers.Streams)
	if err != nil {
		return err
	}
	return use(nc, s)
}
