// Package journal logs the queries that a worker answers, without slowing them.
package journal

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/streams"
)

const (
	// Queries are stored many to a message, since a server may sync its disk for each.
	flushInterval = 250 * time.Millisecond
	messageBytes  = 256 << 10
	mostWaiting   = 16 << 20
)

// Config says what is logged. The zero Config keeps the journal's limits, which start as
// [streams.DefaultRetention] and [streams.DefaultJournalBytes].
type Config struct {
	Off       bool
	Retention time.Duration
	Bytes     int64
}

// A Writer gathers queries and stores them in the background. What it cannot store it drops, and counts.
type Writer struct {
	*streams.Journal
	metrics *metrics.Metrics
	log     *slog.Logger

	mu      sync.Mutex
	waiting map[string][]message // by collection
	size    int
	dropped map[string]bool // generations, whose queries may still be in hand

	flushing sync.Mutex
	stop     chan struct{}
	running  sync.WaitGroup
}

type message struct {
	lines   []byte
	queries int
}

// Start returns a running Writer.
func Start(ctx context.Context, s *streams.Streams, config Config, m *metrics.Metrics, log *slog.Logger) (*Writer, error) {
	journal, err := s.OpenJournal(ctx, config.Retention, config.Bytes)
	if err != nil {
		return nil, err
	}
	w := &Writer{Journal: journal, metrics: m, log: log, waiting: map[string][]message{}, dropped: map[string]bool{}, stop: make(chan struct{})}
	w.running.Go(func() {
		for ticks := time.Tick(flushInterval); ; {
			select {
			case <-ticks:
				w.Flush()
			case <-w.stop:
				w.Flush()
				return
			}
		}
	})
	return w, nil
}

// Add logs a query.
func (w *Writer) Add(c streams.Collection, q api.LoggedQuery) {
	line, err := json.Marshal(q)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dropped[c.Generation] {
		return
	}
	if err != nil || w.size+len(line) > mostWaiting {
		w.metrics.Unlogged(1)
		return
	}
	messages := w.waiting[c.Name]
	if len(messages) == 0 || len(messages[len(messages)-1].lines)+len(line) > messageBytes {
		messages = append(messages, message{})
	}
	open := &messages[len(messages)-1]
	open.lines, open.queries = append(append(open.lines, line...), '\n'), open.queries+1
	w.waiting[c.Name], w.size = messages, w.size+len(line)
}

// Flush stores what has been added so far.
func (w *Writer) Flush() {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	taken := w.waiting
	w.waiting, w.size = map[string][]message{}, 0
	w.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for collection, messages := range taken {
		for _, m := range messages {
			if err := w.AddQueries(ctx, collection, m.lines); err != nil {
				w.metrics.Unlogged(m.queries)
				w.log.Warn("queries were not logged", "collection", collection, "queries", m.queries, "error", err)
			}
		}
	}
}

// Forget purges a collection that has been dropped. The drop did so too, but this worker may have answered for it since.
func (w *Writer) Forget(ctx context.Context, c streams.Collection) error {
	w.mu.Lock()
	w.dropped[c.Generation] = true
	w.mu.Unlock()
	w.Flush()
	return w.Purge(ctx, c.Name)
}

// Stop stores what is waiting, and ends the Writer.
func (w *Writer) Stop() {
	close(w.stop)
	w.running.Wait()
}
