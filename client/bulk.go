package client

import (
	"context"
	"hash/maphash"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
)

const bulkLanes = 16

// PutAll puts documents several at a time, those with one id in order, and
// returns the highest sequence. If done is not nil it is told of each, one call
// at a time, and a document that is refused as invalid does not stop the rest.
func (c *Client) PutAll(ctx context.Context, docs iter.Seq[api.Document], done func(id string, sequence uint64, err error)) (uint64, error) {
	var mu sync.Mutex
	var highest uint64
	group, ctx := errgroup.WithContext(ctx)
	var lanes [bulkLanes]chan api.Document
	for i := range lanes {
		lanes[i] = make(chan api.Document)
		group.Go(func() error {
			for doc := range lanes[i] {
				sequence, err := c.Put(ctx, doc)
				if err != nil && (done == nil || api.CodeOf(err) != api.BadRequest) {
					return err
				}
				mu.Lock()
				if highest = max(highest, sequence); done != nil {
					done(doc.ID, sequence, err)
				}
				mu.Unlock()
			}
			return nil
		})
	}
	group.Go(func() error {
		for _, lane := range lanes {
			defer close(lane)
		}
		seed := maphash.MakeSeed()
		for doc := range docs {
			select {
			case lanes[maphash.String(seed, doc.ID)%bulkLanes] <- doc:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	err := group.Wait()
	return highest, err
}
