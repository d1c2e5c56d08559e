// Bench measures braid on the judged data sets: its quality, and its speed beside its peers and the bare model.
//
//	go run ./bench -data DIR -braid PROGRAM -python PROGRAM small large scale ingest
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/internal/cores"
)

type bench struct {
	data, braid, python, qdrantAddress, chart string
	tuning, keep                              bool
	model                                     *embedder.Model
}

var quiet = slog.New(slog.DiscardHandler)

func main() {
	var b bench
	flag.StringVar(&b.data, "data", "", "folder that holds judged/NAME in BEIR's layout")
	flag.StringVar(&b.braid, "braid", "bin/braid", "the program to time")
	flag.StringVar(&b.python, "python", "", "a Python that has bench/peers/requirements.txt; without it braid runs alone")
	flag.StringVar(&b.chart, "chart", "", "write the large corpus's chart to this SVG file")
	flag.BoolVar(&b.tuning, "tuning", false, "use the half of the queries that is for profiling")
	flag.BoolVar(&b.keep, "keep", false, "keep the large corpus's indexes from run to run, and do not time loading them again")
	flag.StringVar(&b.qdrantAddress, "qdrant", "", "host and gRPC port of the server for the qdrant benchmark")
	flag.Parse()
	cores.MakeRoom()
	ctx := context.Background()
	b.model = must(local.Open(ctx, local.Config{}))
	for _, name := range flag.Args() {
		run, known := map[string]func(context.Context){
			"ingest": b.ingest, "small": b.small, "large": b.large, "scale": b.scale, "workers": b.workers, "interfaces": b.interfaces, "collections": b.collections, "qdrant": b.qdrant,
			"quality": b.quality, "reranking": b.reranking, "chunking": b.chunking,
		}[name]
		if !known {
			log.Fatalf("there is no benchmark %q", name)
		}
		fmt.Printf("== %s\n", name)
		run(ctx)
	}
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
