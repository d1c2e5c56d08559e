// Bench times braid against the bare model and the bare Qdrant client, on the judged data sets.
//
//	go run ./bench -data DIR ingest query workers qdrant
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime/pprof"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
)

type bench struct {
	data          string
	chunks        int
	profile       string
	qdrantAddress string
	model         *embedder.Model
}

var quiet = slog.New(slog.DiscardHandler)

func main() {
	var b bench
	flag.StringVar(&b.data, "data", "", "folder that holds judged/NAME in BEIR's layout")
	flag.IntVar(&b.chunks, "chunks", 100_000, "size of the collection that is queried")
	flag.StringVar(&b.profile, "cpuprofile", "", "write a profile of the timed part to this file")
	flag.StringVar(&b.qdrantAddress, "qdrant", "", "host and gRPC port of the server for the qdrant benchmark")
	flag.Parse()
	ctx := context.Background()
	b.model = must(local.Open(ctx, local.Config{}))
	for _, name := range flag.Args() {
		run, known := map[string]func(context.Context){
			"ingest": b.ingest, "query": b.query, "workers": b.workers, "qdrant": b.qdrant,
			"quality": b.quality, "reranking": b.reranking, "chunking": b.chunking,
		}[name]
		if !known {
			log.Fatalf("there is no benchmark %q", name)
		}
		fmt.Printf("== %s\n", name)
		run(ctx)
	}
}

func (b *bench) startProfile() (stop func()) {
	if b.profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(b.profile))))
	}
	return pprof.StopCPUProfile
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
