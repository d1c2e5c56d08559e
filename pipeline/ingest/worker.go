// Package ingest turns the writes in the inbox into records in the log.
package ingest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/tracing"
)

const (
	pollInterval     = time.Second
	sweepInterval    = time.Minute
	defaultBatchSize = 32
	sweepGrace       = 10 * time.Minute
	// uploadBudget bounds the bytes of large puts that one worker holds at a time.
	uploadBudget = 2 * api.MaxPutBytes
)

// Config holds a worker's settings. The zero value of each is its default.
type Config struct {
	// ChunkSize and ChunkOverlap are recorded in each new collection, in tokens.
	// The size defaults to all that the model reads.
	ChunkSize    *int
	ChunkOverlap int
	// Language is recorded in each new collection too. The default is English.
	Language string
	// Concurrency is how many of one collection's puts are worked on at a time.
	// The default is four for each core.
	Concurrency int
	// BatchSize is the most texts in one call of the embedder. The default is 32.
	BatchSize int
	// AckWait is how long after a worker dies its writes go to another. The default is 10 s.
	AckWait time.Duration
}

// A Worker shares the inbox with any number of others.
//
// For each write it builds a record, commits the record to the log with
// compare-and-set, and only then acknowledges the write. A crash before the
// acknowledgement causes a redelivery, which is safe because a record never
// replaces one of the same or a later order. A write that can never succeed is
// stored as a failure first, and acknowledged after.
//
// Processing writes strictly in order would be simpler, but one slow document
// would then hold up a collection, and a second worker would add nothing.
type Worker struct {
	config  Config
	streams *streams.Streams
	tools
	uploads *semaphore.Weighted
	targets sync.Map // a collection's name to its *streams.Log

	// Ending intake stops new writes from being taken; ending work abandons those in hand.
	intake, work         context.Context
	stopIntake, stopWork context.CancelFunc
	arrivals             *nats.Subscription
	running              sync.WaitGroup
	pulling              sync.RWMutex // read-locked while a pull is open

	mu    sync.Mutex
	lanes map[string]*lane // by subject
}

// Start starts a worker.
func Start(s *streams.Streams, models embedder.Source, tracer *tracing.Tracer, counters *metrics.Metrics, log *slog.Logger, config Config) (*Worker, error) {
	config.Concurrency = cmp.Or(config.Concurrency, 4*cores.Count)
	config.BatchSize = cmp.Or(config.BatchSize, defaultBatchSize)
	config.AckWait = cmp.Or(config.AckWait, 10*time.Second)
	if config.Concurrency < 0 || config.BatchSize < 0 || config.AckWait < 0 {
		return nil, fmt.Errorf("concurrency %d, batch size %d and ack wait %s must not be negative", config.Concurrency, config.BatchSize, config.AckWait)
	}
	w := &Worker{
		config: config, streams: s, tools: tools{models, tracer, counters, log, config.BatchSize},
		uploads: semaphore.NewWeighted(uploadBudget),
		lanes:   map[string]*lane{},
	}
	w.work, w.stopWork = context.WithCancel(context.Background())
	w.intake, w.stopIntake = context.WithCancel(w.work)
	var err error
	if w.arrivals, err = s.Inbox.OnArrival(w.wake); err != nil {
		w.stopWork()
		return nil, err
	}
	w.every(pollInterval, "look for waiting writes", w.poll)
	w.every(sweepInterval, "delete unused objects", func(ctx context.Context) error { return s.Sweep(ctx, sweepGrace) })
	return w, nil
}

// Stop takes no more writes and finishes those in hand. When ctx ends it hands the rest back to the inbox.
func (w *Worker) Stop(ctx context.Context) {
	_ = w.arrivals.Unsubscribe() // fails only on a closed connection
	w.mu.Lock()
	w.stopIntake()
	w.mu.Unlock()
	// A write that is handed back while a pull is open would be delivered to that pull, and wait out its AckWait.
	w.pulling.Lock()
	context.AfterFunc(ctx, w.stopWork)
	w.pulling.Unlock()
	w.running.Wait()
	w.stopWork()
}

// every runs a chore now and then at an interval.
func (w *Worker) every(interval time.Duration, name string, chore func(context.Context) error) {
	w.running.Go(func() {
		for {
			if err := chore(w.intake); err != nil && w.intake.Err() == nil {
				w.log.Warn("cannot "+name, "error", err)
			}
			if !sleep(w.intake, interval) {
				return
			}
		}
	})
}

func (w *Worker) poll(ctx context.Context) error {
	subjects, err := w.streams.Inbox.Subjects(ctx)
	for _, subject := range subjects {
		w.wake(subject)
	}
	return err
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
