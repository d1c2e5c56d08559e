package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/loader"
)

// problemsShown is how many skipped files, and how many failures, are named one by one.
const problemsShown = 20

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ingest PATH...",
		Short:   "Add files and folders, and return once they are searchable",
		Example: "  braid ingest docs notes.md\n  braid ingest corpus.jsonl --collection papers",
		Args:    needs("a file or folder"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			job, err := newIngestion(paths)
			if err != nil {
				return err
			}
			return a.withClient(cmd.Context(), writing, func(c *client.Client) error {
				if err := job.run(cmd.Context(), c); err != nil {
					return err
				}
				fmt.Println(job.summary())
				return job.failure()
			})
		},
	}
}

// An ingestion puts files' documents and follows them until they are searchable.
type ingestion struct {
	files   []loader.File
	skipped int
	took    time.Duration

	handled atomic.Int64 // documents that were acknowledged or refused
	mu      sync.Mutex
	sent    map[uint64]string // ids, by sequence
	ids     map[string]bool
	failed  int
	cause   error // of the first failure
	repeats int
}

func newIngestion(paths []string) (*ingestion, error) {
	files, skips, err := loader.Find(paths...)
	if err != nil {
		return nil, err
	}
	for _, skip := range skips[:min(len(skips), problemsShown)] {
		note("skipped %s: %s", skip.Path, skip.Reason)
	}
	if len(files) == 0 {
		return nil, errors.New("found no text, Markdown or JSON Lines file to ingest")
	}
	return &ingestion{files: files, skipped: len(skips), sent: map[uint64]string{}, ids: map[string]bool{}}, nil
}

func (in *ingestion) run(ctx context.Context, c *client.Client) error {
	began := time.Now()
	stop := in.showProgress(ctx, c)
	defer stop()
	last, err := c.PutAll(ctx, in.documents(), func(id string, sequence uint64, err error) {
		if err != nil {
			in.fail(id, err)
			return
		}
		in.handled.Add(1)
		if in.ids[id] {
			in.repeats++
		}
		in.sent[sequence], in.ids[id] = id, true
	})
	if err != nil {
		return err
	}
	if in.handled.Load() == 0 {
		return errors.New("the files hold no document")
	}
	if err := c.Wait(ctx, last); err != nil {
		return err
	}
	in.took = time.Since(began)
	for failure, err := range c.Failures(ctx) {
		if err != nil {
			return err
		}
		if id, ours := in.sent[failure.Sequence]; ours {
			delete(in.ids, id)
			in.fail(id, errors.New(failure.Reason))
		}
	}
	return nil
}

func (in *ingestion) documents() iter.Seq[api.Document] {
	return func(yield func(api.Document) bool) {
		for _, file := range in.files {
			for doc, err := range file.Documents() {
				if err != nil {
					in.fail(file.Path, err)
				} else if !yield(doc) {
					return
				}
			}
		}
	}
}

func (in *ingestion) fail(name string, err error) {
	in.handled.Add(1)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.cause = cmp.Or(in.cause, fmt.Errorf("%s: %w", name, err))
	if in.failed++; in.failed <= problemsShown {
		note("failed %s: %v", name, err)
	}
}

// showProgress counts a document as done once it has left the inbox.
func (in *ingestion) showProgress(ctx context.Context, c *client.Client) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		total := 0
		for _, file := range in.files {
			total += file.Count()
		}
		bar := newBar("ingesting", documentUnits, 0, int64(total))
		defer bar.finish()
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			handled := in.handled.Load()
			if status, err := c.Status(ctx, api.StatusRequest{Filter: api.Nothing}); err == nil {
				bar.advance(handled - int64(status.Pending))
			}
		}
	})
	return func() { cancel(); polling.Wait() }
}

func (in *ingestion) summary() string {
	line := fmt.Sprintf("ingested %s in %s", plural(len(in.ids), "document"), in.took.Round(10*time.Millisecond))
	if in.repeats > 0 {
		line += fmt.Sprintf("; %d replaced by a later one with the same id", in.repeats)
	}
	if in.skipped > 0 {
		line += fmt.Sprintf("; %s skipped", plural(in.skipped, "file"))
	}
	return line
}

func (in *ingestion) failure() error {
	if in.failed == 0 {
		return nil
	}
	return fmt.Errorf("%s failed, first %w", plural(in.failed, "document"), in.cause)
}
