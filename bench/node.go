package main

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/natsserver"
	"github.com/braid/braid/pipeline"
)

// A node is what braid serve runs, with a client connected over loopback.
type node struct {
	*client.Client
	folder  string
	server  *natsserver.Server
	workers []*pipeline.Workers
	conns   []*nats.Conn
}

func serve(ctx context.Context, config pipeline.Config) *node {
	return serveIn(ctx, must(os.MkdirTemp("", "braid-bench")), "bench", config)
}

func serveIn(ctx context.Context, folder, collection string, config pipeline.Config) *node {
	n := &node{folder: folder}
	n.server = must(natsserver.Start(natsserver.Config{Folder: filepath.Join(n.folder, "nats"), Listen: natsserver.AnyPort, Log: slog.Default()}))
	n.conns = []*nats.Conn{must(nats.Connect(n.server.URL()))}
	n.Client = must(client.New(n.conns[0], collection))
	n.start(ctx, config)
	return n
}

// start adds workers.
func (n *node) start(ctx context.Context, config pipeline.Config) {
	nc := must(n.server.Connect())
	config.Folder = filepath.Join(n.folder, "index")
	n.conns, n.workers = append(n.conns, nc), append(n.workers, must(pipeline.Start(ctx, nc, config)))
}

func (n *node) stopWorkers() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	for _, workers := range n.workers {
		check(workers.Stop(now))
	}
	n.workers = nil
}

// stop also deletes the data.
func (n *node) stop() {
	n.close()
	check(os.RemoveAll(n.folder))
}

func (n *node) close() {
	n.stopWorkers()
	for _, nc := range n.conns {
		nc.Close()
	}
	n.server.Stop()
}
