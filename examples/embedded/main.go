// Embedded runs braid's workers inside a program. It needs only a NATS server with JetStream, at NATS_URL.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/pipeline"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	nc, err := nats.Connect(cmp.Or(os.Getenv("NATS_URL"), nats.DefaultURL))
	if err != nil {
		return err
	}
	defer nc.Close()
	model, err := local.Open(ctx, local.Config{})
	if err != nil {
		return err
	}
	workers, err := pipeline.Start(ctx, nc, pipeline.Config{Models: model, Folder: ".braid/embedded"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, workers.Stop(ctx), model.Close()) }()

	notes, err := client.New(nc, "notes")
	if err != nil {
		return err
	}
	sequence, err := notes.Put(ctx, api.Document{ID: "kb/7", Text: "Passwords expire after a year."})
	if err != nil {
		return err
	}
	reply, err := notes.Query(ctx, api.Query{Text: "login credentials", Limit: new(1), Wait: api.Wait{After: sequence}})
	for _, hit := range reply.Hits {
		fmt.Println(hit.ID, hit.Text)
	}
	return err
}
