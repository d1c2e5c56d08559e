package client

import (
	"context"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

// Small documents share a put, since NATS syncs its disk for each. A put
// stays small enough to embed in a moment, so that workers share the load evenly.
const (
	batchDocuments, batchBytes, batchUnembedded = 250, 960 << 10, 16 << 10
	// batchWait is how long a document waits for others.
	batchWait = 50 * time.Millisecond
)

// PutAll puts documents in order, and returns the highest sequence. Several may share one. If done is not nil it
// is told of each, one call at a time, and a document that is refused as invalid does not stop the rest.
func (c *Client) PutAll(ctx context.Context, docs iter.Seq[api.Document], done func(id string, sequence uint64, err error)) (highest uint64, err error) {
	batches := &batcher{room: min(batchBytes, int(c.nc.MaxPayload())*15/16), full: make(chan batch)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches.full)
		return batches.gather(ctx, docs)
	})
	group.Go(func() error {
		for b := range batches.full {
			sequence, err := b.send(ctx, c)
			if err != nil && (done == nil || api.CodeOf(err) != api.BadRequest) {
				return err
			}
			highest = max(highest, sequence)
			for i := 0; done != nil && i < len(b.ids); i++ {
				done(b.ids[i], sequence, err)
			}
		}
		return nil
	})
	err = group.Wait()
	return highest, err
}

// A batch is documents as JSON Lines, or one document and what is wrong with it.
type batch struct {
	ids        []string
	lines      []byte
	unembedded int
	err        error
}

func newBatch(doc api.Document) batch {
	b := batch{ids: []string{doc.ID}}
	if b.err = doc.Normalize(); b.err == nil {
		b.lines, b.err = encode(doc)
	}
	if !doc.HasVectors() {
		b.unembedded = len(doc.Text)
	}
	return b
}

func (b batch) send(ctx context.Context, c *Client) (uint64, error) {
	switch {
	case b.err != nil:
		return 0, b.err
	case len(b.ids) == 1:
		return c.put(ctx, b.ids[0], loader.JSON, b.lines)
	}
	return c.put(ctx, "", loader.JSONLines, b.lines)
}

// A batcher fills batches, and hands on one that has waited even while its source is silent.
type batcher struct {
	room int
	full chan batch

	mu   sync.Mutex
	open batch
}

func (t *batcher) gather(ctx context.Context, docs iter.Seq[api.Document]) error {
	timer := time.AfterFunc(batchWait, func() { t.add(ctx, batch{}) })
	defer timer.Stop()
	for doc := range docs {
		if t.add(ctx, newBatch(doc)) {
			timer.Reset(batchWait)
		}
		if ctx.Err() != nil {
			break
		}
	}
	t.add(ctx, batch{})
	return ctx.Err()
}

// add reports whether next has begun a batch. An empty next only hands on the open one.
func (t *batcher) add(ctx context.Context, next batch) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	open := &t.open
	if len(open.ids) > 0 && len(next.ids) > 0 && open.err == nil && next.err == nil && len(open.ids) < batchDocuments &&
		len(open.lines)+len(next.lines) < t.room && open.unembedded+next.unembedded <= batchUnembedded {
		open.ids, open.lines = append(open.ids, next.ids...), append(append(open.lines, '\n'), next.lines...)
		open.unembedded += next.unembedded
		return false
	}
	if len(open.ids) > 0 {
		select {
		case t.full <- *open:
		case <-ctx.Done():
		}
	}
	t.open = next
	return true
}
