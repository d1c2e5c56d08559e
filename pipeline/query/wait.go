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
	v, err := s.openAt(ctx, fresh, func() (*replica.Replica, error) { return s.Replicas.Get(ctx, collection) })
	switch {
	case err == nil && v.replica.MayBeRetired():
		v.Release()
	case !errors.Is(err, streams.ErrDropped):
		return v, err
	}
	s.Replicas.Doubt(collection) // the name may have a new generation
	return s.openAt(ctx, true, func() (*replica.Replica, error) { return s.Replicas.Get(ctx, collection) })
}

// openStandby returns a view of the generation that is not in use.
func (s *Service) openStandby(ctx context.Context, collection string) (view, error) {
	return s.openAt(ctx, true, func() (*replica.Replica, error) {
		g, err := s.Streams.Generations(ctx, collection)
		if err != nil || g.Standby == nil {
			return nil, cmp.Or(err, api.BadRequestf(`field "standby": this collection has no second generation`))
		}
		return s.Replicas.Of(ctx, *g.Standby)
	})
}

func (s *Service) openAt(ctx context.Context, fresh bool, find func() (*replica.Replica, error)) (view, error) {
	r, err := find()
	if err == nil && fresh {
		err = r.Sync(ctx)
	}
	if err != nil {
		return view{}, err
	}
	snapshot, err := r.Snapshot(ctx)
	return view{snapshot, r}, err
}

// openFor returns the view that a query asks for.
func (s *Service) openFor(ctx context.Context, collection string, q api.Query, fresh bool) (view, error) {
	if q.Standby {
		return s.openStandby(ctx, collection)
	}
	return s.open(ctx, collection, fresh)
}
