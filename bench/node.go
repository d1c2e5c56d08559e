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

// serve starts what braid serve does, on an empty folder, and returns a client connected over loopback.
func (b *bench) serve(ctx context.Context) (c *client.Client, stop func()) {
	folder := must(os.MkdirTemp("", "braid-bench"))
	server := must(natsserver.Start(natsserver.Config{Folder: folder, Listen: natsserver.AnyPort, Log: slog.Default()}))
	inside, outside := must(server.Connect()), must(nats.Connect(server.URL()))
	workers := must(pipeline.Start(ctx, inside, pipeline.Config{Models: b.model, Folder: filepath.Join(folder, "index")}))
	return must(client.New(outside, "bench")), func() {
		check(workers.Stop(ctx))
		outside.Close()
		inside.Close()
		server.Stop()
		check(os.RemoveAll(folder))
	}
}
