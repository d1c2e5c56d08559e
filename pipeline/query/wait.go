package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
)

// decoded makes an endpoint of a function that takes a decoded request. An empty body is an empty object.
func decoded[R interface {
	Validate() error
	Waiting() api.Wait
	Scope() api.Filter
}](s *Service, answer func(ctx context.Context, collection string, r R) ([]byte, error)) endpoint {
	return func(ctx context.Context, r request) ([]byte, error) {
		var body R
		if len(bytes.TrimSpace(r.body)) > 0 {
			if err := api.Decode(r.body, &body); err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(body.Validate(), s.authorize(r.collection, body.Scope())); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithDeadline(ctx, r.arrived.Add(body.Waiting().Timeout()))
		defer cancel()
		if err := s.awaitWrites(ctx, r.collection, body.Waiting().After); err != nil {
			return nil, err
		}
		return answer(ctx, r.collection, body)
	}
}

// awaitWrites returns once the collection's writes up to a sequence are committed or have failed.
func (s *Service) awaitWrites(ctx context.Context, collection string, after uint64) error {
	if after == 0 {
		return nil
	}
	if err := api.ValidateCollection(collection); err != nil {
		return err
	}
	return s.Streams.Inbox.Await(ctx, collection, after)
}

// A view is a collection as one request sees it.
type view struct {
	*replica.Snapshot
	replica *replica.Replica
}

// open returns a view, which the caller must release. If fresh, it holds every write committed so far.
func (s *Service) open(ctx context.Context, collection string, fresh bool) (view, error) {
	for attempt := 1; ; attempt++ {
		r, err := s.Replicas.Get(ctx, collection)
		if err == nil && fresh {
			err = r.Sync(ctx)
		}
		var snapshot *replica.Snapshot
		if err == nil {
			snapshot, err = r.Snapshot(ctx)
		}
		if err == nil {
			return view{snapshot, r}, nil
		}
		if !errors.Is(err, streams.ErrDropped) || attempt > 1 { // the name may have a new generation
			return view{}, err
		}
	}
}
