// Client puts a document and finds it. Start "braid serve" first, or set NATS_URL.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	nc, err := nats.Connect(cmp.Or(os.Getenv("NATS_URL"), nats.DefaultURL))
	if err != nil {
		return err
	}
	defer nc.Close()
	notes, err := client.New(nc, "notes")
	if err != nil {
		return err
	}
	sequence, err := notes.Put(ctx, api.Document{ID: "kb/42", Text: "We retry a failed charge three times."})
	if err != nil {
		return err
	}
	reply, err := notes.Query(ctx, api.Query{Text: "payment declined", Wait: api.Wait{After: sequence}})
	for _, hit := range reply.Hits {
		fmt.Println(hit.ID, hit.Text)
	}
	return err
}
