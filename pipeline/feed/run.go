package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
)

const (
	// mostPruned is the most records that wait out their grace period together.
	mostPruned = 2000
	// lossCheck is how often a feed with nothing to copy looks whether its collection is still there.
	lossCheck = 5 * time.Second
)

// A run is one worker's part in a feed.
type run struct {
	log    *streams.Log
	feed   streams.Feed
	points *qdrant.Collection
	grace  time.Duration
}

// copy acknowledges a record only once Qdrant can find its points.
func (r run) copy(ctx context.Context) error {
	consumer, err := r.log.Copier(ctx, r.feed)
	if err != nil {
		return err
	}
	return consume(ctx, consumer, qdrant.BatchPoints, func(batch []jetstream.Msg) error {
		var versions []qdrant.Version
		points := 0
		for i, msg := range batch {
			entry, err := r.log.Read(ctx, msg)
			if err != nil {
				return err
			}
			v := qdrant.Version{Key: streams.DocumentKey(entry.ID), Number: entry.Version, Metadata: entry.Metadata}
			for _, chunk := range entry.Chunks {
				v.Vectors = append(v.Vectors, chunk.Vector)
			}
			if versions, points = append(versions, v), points+len(v.Vectors); points < qdrant.BatchPoints && i+1 < len(batch) {
				continue
			}
			if err := r.points.Add(ctx, versions); err != nil {
				return err
			}
			versions, points = nil, 0
		}
		return nil
	})
}

// prune removes the points that a record replaced, once the grace period has
// passed. It holds the record while it waits: a document that changes more often
// than that would otherwise never have one old enough.
func (r run) prune(ctx context.Context) error {
	consumer, err := r.log.Pruner(ctx, r.feed)
	if err != nil {
		return err
	}
	return consume(ctx, consumer, mostPruned, func(batch []jetstream.Msg) error {
		var versions []qdrant.Version
		var wait time.Duration
		for _, msg := range batch {
			place, err := msg.Metadata()
			if err != nil {
				return err
			}
			if key, replaces := streams.Replacement(msg); replaces {
				versions = append(versions, qdrant.Version{Key: key, Number: place.Sequence.Stream})
				wait = max(wait, min(r.grace-time.Since(place.Timestamp), r.grace))
			}
		}
		select {
		case <-time.After(wait):
			return r.points.Prune(ctx, versions)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// watch fails once the Qdrant collection is gone.
func (r run) watch(ctx context.Context) error {
	for {
		select {
		case <-time.After(lossCheck):
		case <-ctx.Done():
			return ctx.Err()
		}
		if exists, err := r.points.Exists(ctx); err != nil {
			return err
		} else if !exists {
			return fmt.Errorf("its Qdrant collection %s is gone", r.points.Name)
		}
	}
}

// consume hands batches to handle until it fails. It keeps a batch from being redelivered, and acknowledges it after.
func consume(ctx context.Context, consumer jetstream.Consumer, most int, handle func([]jetstream.Msg) error) error {
	for {
		batch, err := fetch(ctx, consumer, most)
		if err == nil {
			stop := streams.KeepAlive(streams.FeedAckWait, batch...)
			err = handle(batch)
			stop()
		}
		for _, msg := range batch {
			if err == nil {
				_ = msg.Ack() // if it is lost, the batch is only done twice
			} else {
				_ = msg.Nak()
			}
		}
		if err != nil {
			return err
		}
	}
}

// fetch waits for one message, and takes with it those that are there.
func fetch(ctx context.Context, consumer jetstream.Consumer, most int) (batch []jetstream.Msg, err error) {
	drain := func(fetched jetstream.MessageBatch, err error) error {
		if err != nil {
			return err
		}
		for msg := range fetched.Messages() {
			batch = append(batch, msg)
		}
		return fetched.Error()
	}
	for len(batch) == 0 {
		if err := drain(consumer.Fetch(1, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(2*time.Second))); err != nil {
			return batch, errors.Join(err, ctx.Err())
		}
	}
	const batchBytes = 32 << 20 // judged by the first message, since the server drops a client that falls far behind
	err = drain(consumer.FetchNoWait(max(min(most-1, batchBytes/(len(batch[0].Data())+1)), 1)))
	return batch, err
}
