package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

// collections times what should not depend on how many collections there are, or grow only with their number.
func (b *bench) collections(ctx context.Context) {
	docs := b.passages(ctx, smallCorpus)[:10]
	fmt.Println("| Collections | Making each, ms | Hybrid p50, ms | Resident memory, MiB | Stop, s | Start, s |\n|---|---|---|---|---|---|")
	for _, count := range []int{10, 100, 1000} {
		folder := must(os.MkdirTemp("", "braid-bench"))
		s := b.serve(folder)
		var making time.Duration
		for i := range count {
			s.Client = must(client.New(s.nc, fmt.Sprint("c", i)))
			making += s.load(ctx, docs)
		}
		p50 := latency(s.search(ctx, b.searches(ctx, b.queries(englishSets[:1], 300), search{Mode: api.Hybrid})), 0.5)
		resident, stop := memory(s.pid(), "VmRSS"), timed(s.stop)
		start := timed(func() { s = b.serve(folder) })
		fmt.Printf("| %d | %.0f | %.2f | %.0f | %.1f | %.1f |\n", count, 1000*making.Seconds()/float64(count), p50, resident, stop.Seconds(), start.Seconds())
		s.stop()
		check(os.RemoveAll(folder))
	}
}
