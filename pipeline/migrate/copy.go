package migrate

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/pipeline/streams"
)

// Records are rebuilt and committed so many at a time, which is also the most that a kill wastes.
const batchRecords, batchBytes = 64, 1 << 20

// A copier rebuilds one log's records into another. A record keeps its order, so copying it twice or late does no harm.
type copier struct {
	from, to  *streams.Log
	rebuilder *ingest.Rebuilder
	progress  func(done, total int)

	after       uint64 // the last version that has been copied
	done, total int
}

// round copies every record that was committed before it began.
func (c *copier) round(ctx context.Context) (err error) {
	if c.total, err = c.from.Count(ctx); err != nil {
		return err
	}
	var batch []streams.Entry
	size := 0
	flush := func() error {
		if err := c.copy(ctx, batch); err != nil || len(batch) == 0 {
			return err
		}
		if c.after, c.done = batch[len(batch)-1].Version, c.done+len(batch); c.progress != nil {
			c.progress(min(c.done, c.total), c.total)
		}
		batch, size = nil, 0
		return nil
	}
	if err := c.from.ReplayAfter(ctx, c.after, func(entry streams.Entry) error {
		batch = slices.DeleteFunc(batch, func(e streams.Entry) bool { return e.ID == entry.ID })
		if batch, size = append(batch, entry), size+len(entry.Text); len(batch) < batchRecords && size < batchBytes {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

func (c *copier) copy(ctx context.Context, entries []streams.Entry) error {
	changes := make([]streams.Change, len(entries))
	group, building := errgroup.WithContext(ctx)
	for i, entry := range entries {
		group.Go(func() (err error) {
			change := &changes[i]
			if change.Previous, err = c.to.Latest(building, entry.ID); err != nil || change.Previous.Supersedes(entry.Order) {
				return err
			}
			if change.Record, err = c.rebuilder.Rebuild(building, entry.Record, change.Previous.Record); err != nil {
				return fmt.Errorf("document %s: %w", api.Quote(entry.ID), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.to.Commit(ctx, slices.DeleteFunc(changes, func(c streams.Change) bool { return c.Record == nil })...)
}
