package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/importer"
	"github.com/braid/braid/loader"
)

// problemsShown is how many skipped files, and how many failures, are named one by one.
const problemsShown = 20

func (a *app) ingestCommand() *cobra.Command {
	var options loader.Options
	var syncing bool
	cmd := &cobra.Command{
		Use:     "ingest PATH...",
		Short:   "Add files and folders, and return once they are searchable",
		Example: "  braid ingest docs notes.md\n  braid ingest docs --sync\n  braid ingest tickets.csv --id-field number --text-field problem,solution",
		Args:    needs("a file or folder"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			job, err := newIngestion(paths)
			if err != nil {
				return err
			}
			options.DayFirst = ifSet(a.flags, "day-first", a.flags.GetBool)
			job.Options, job.Sync = options, syncing
			job.Prepare = func() error { return a.loadModels(cmd.Context()) }
			return a.withClient(cmd.Context(), importing, func(c *client.Client) error {
				if err := job.run(cmd.Context(), c); err != nil {
					return err
				}
				fmt.Println(job.summary())
				return job.failure()
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&syncing, "sync", false, "also remove the documents that came from these paths and are gone from them")
	flags.StringVar(&options.IDField, "id-field", "", "`field` of a record that holds its id (default: id)")
	flags.StringVar(&options.TitleField, "title-field", "", "`field` of a record that holds its title (default: title, subject, question or name)")
	flags.StringSliceVar(&options.TextFields, "text-field", nil, "`fields` of a record that hold its text (default: text, content, body or the like)")
	flags.Bool("day-first", false, "whether a table's 01/02/2024 is in February (default: as its column shows)")
	return cmd
}

// An ingestion is an import that tells the user how it goes.
type ingestion struct {
	*importer.Job
	report importer.Report
	took   time.Duration
	cause  error // of the first failure
}

func newIngestion(paths []string) (*ingestion, error) {
	job, err := importer.New(paths...)
	if err != nil {
		return nil, err
	}
	in, failed := &ingestion{Job: job}, 0
	job.Failed = func(name string, reason error) {
		in.cause = cmp.Or(in.cause, fmt.Errorf("%s: %w", name, reason))
		if failed++; failed <= problemsShown {
			note("failed %s: %v", name, reason)
		}
	}
	unnamed := map[string]int{}
	for i, skip := range job.Skips {
		if i >= problemsShown {
			unnamed[skip.Reason]++
		} else if !skip.Unreadable {
			note("skipped %s: %s", skip.Path, skip.Reason)
		}
	}
	for reason, n := range unnamed {
		note("skipped %d more: %s", n, reason)
	}
	return in, nil
}

func (in *ingestion) run(ctx context.Context, c *client.Client) (err error) {
	if len(in.Files) == 0 && !in.Sync {
		return errors.New("found no file to ingest")
	}
	in.Notice = func(id, message string) { note("%s: %s", id, message) }
	began := time.Now()
	defer in.showProgress(ctx, c)()
	in.report, err = in.Run(ctx, c)
	if in.took = time.Since(began); err == nil && in.report == (importer.Report{}) && !in.Sync {
		return errors.New("the files hold no document")
	}
	return err
}

// showProgress counts a document as done once it has left the inbox.
func (in *ingestion) showProgress(ctx context.Context, c *client.Client) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		var progress *bar
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if progress == nil {
				progress = newBar("ingesting", documentUnits, 0, in.count())
				defer progress.finish()
			}
			if status, err := c.Status(ctx, api.StatusRequest{Filter: api.Nothing}); err == nil {
				progress.advance(int64(in.Done(status.Pending)))
			}
		}
	})
	return func() { cancel(); polling.Wait() }
}

func (in *ingestion) count() (total int64) {
	for _, file := range in.Files {
		total += int64(file.Count())
	}
	return total
}

func (in *ingestion) summary() string {
	r := in.report
	line := fmt.Sprintf("ingested %s in %s: %d added, %d changed, %d unchanged, %d skipped, %d failed",
		plural(r.Stored(), "document"), in.took.Round(10*time.Millisecond), r.Added, r.Changed, r.Unchanged, len(in.Skips), r.Failed)
	if in.Sync {
		line += fmt.Sprintf(", %d removed", r.Removed)
	}
	if r.Repeated > 0 {
		line += fmt.Sprintf("; %d replaced by a later one with the same id", r.Repeated)
	}
	if r.Foreign > 0 {
		line += fmt.Sprintf("; %d took the place of another file's with the same id", r.Foreign)
	}
	if r.Orphaned > 0 {
		line += fmt.Sprintf("; %d no longer in these files, which --sync would remove", r.Orphaned)
	}
	return line
}

func (in *ingestion) failure() error {
	if in.cause == nil {
		return nil
	}
	return fmt.Errorf("%s failed, first %w", plural(in.report.Failed, "document"), in.cause)
}
