package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

const (
	epochKey      = "braid.epoch"
	arrivalPrefix = "_BRAID.arrived."
)

// The Inbox holds the writes that have been acknowledged to a producer and not yet committed or failed.
type Inbox struct {
	streams *Streams
	backlog int
	handle  atomic.Pointer[jetstream.Stream]
}

func (in *Inbox) stream() jetstream.Stream { return *in.handle.Load() }

// open finds or creates the inbox. A new one counts from 1 again, so it gets a higher epoch.
func (in *Inbox) open(ctx context.Context) error {
	s := in.streams
	config := jetstream.StreamConfig{
		Name:                 api.InboxStream,
		Subjects:             []string{api.Subject("*", api.OpPut), api.Subject("*", api.OpDelete)},
		Retention:            jetstream.WorkQueuePolicy,
		MaxMsgsPerSubject:    int64(cmp.Or(in.backlog, DefaultBacklog)),
		Discard:              jetstream.DiscardNew,
		DiscardNewPerSubject: true,
		MaxConsumers:         4 * api.MaxCollections,
		RePublish:            &jetstream.RePublish{Source: "braid.>", Destination: arrivalPrefix + ">", HeadersOnly: true},
	}
	if _, err := s.js.Stream(ctx, api.InboxStream); errors.Is(err, jetstream.ErrStreamNotFound) {
		epoch, err := s.raiseEpoch(ctx)
		if err != nil {
			return err
		}
		config.Metadata = map[string]string{epochKey: strconv.FormatInt(epoch, 10)}
	} else if err != nil {
		return err
	}
	stream, err := s.ensure(ctx, config)
	if err != nil {
		return err
	}
	// Lowering the limit makes the server drop the oldest messages past it, so that waits for an empty inbox.
	if info := stream.CachedInfo(); in.backlog != 0 && (config.MaxMsgsPerSubject > info.Config.MaxMsgsPerSubject ||
		config.MaxMsgsPerSubject < info.Config.MaxMsgsPerSubject && info.State.Msgs == 0) {
		updated := info.Config
		updated.MaxMsgsPerSubject = config.MaxMsgsPerSubject
		if stream, err = s.js.UpdateStream(ctx, updated); err != nil {
			return err
		}
	}
	in.handle.Store(&stream)
	return nil
}

// End returns the order of the newest write that the inbox has taken.
func (in *Inbox) End(ctx context.Context) (Order, error) {
	info, err := in.stream().Info(ctx)
	if err != nil {
		return Order{}, err
	}
	epoch, err := strconv.ParseInt(info.Config.Metadata[epochKey], 10, 64)
	return Order{Epoch: epoch, Sequence: info.State.LastSeq}, err
}

// Subjects returns those that have writes waiting. It makes a new inbox if the old one has been deleted.
func (in *Inbox) Subjects(ctx context.Context) ([]string, error) {
	subjects, err := counts(ctx, in.stream(), ">")
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, in.open(ctx)
	}
	return slices.Collect(maps.Keys(subjects)), err
}

// OnArrival calls notify with the subject of each new write. A call may be missed; [Inbox.Subjects] misses nothing.
func (in *Inbox) OnArrival(notify func(subject string)) (*nats.Subscription, error) {
	return in.streams.js.Conn().Subscribe(arrivalPrefix+">", func(msg *nats.Msg) {
		notify("braid." + strings.TrimPrefix(msg.Subject, arrivalPrefix))
	})
}

// Consumer returns the durable consumer that all workers share for one subject, and the epoch of its messages.
func (in *Inbox) Consumer(ctx context.Context, subject string, ackWait time.Duration) (jetstream.Consumer, int64, error) {
	end, err := in.End(ctx)
	if err != nil {
		return nil, 0, err
	}
	collection, op := api.SplitSubject(subject)
	consumer, err := in.stream().CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		// With the epoch in the name, a pull can never reach a newer inbox.
		Durable:           fmt.Sprintf("%s-%d-%s", op, end.Epoch, collection),
		FilterSubject:     subject,
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           ackWait,
		MaxAckPending:     10_000,
		InactiveThreshold: time.Hour,
	})
	return consumer, end.Epoch, err
}

// Pending returns how many writes wait for a collection.
func (in *Inbox) Pending(ctx context.Context, collection string) (int, error) {
	return total(ctx, in.stream(), api.Subject(collection, "*"))
}

// Oldest returns the sequence of the first write that waits on a subject, and 0 if none does.
func (in *Inbox) Oldest(ctx context.Context, subject string) (uint64, error) {
	msg, err := next(ctx, in.stream(), subject, 0)
	if msg == nil {
		return 0, err
	}
	return msg.Sequence, nil
}

// Holds reports whether a write is still waiting.
func (in *Inbox) Holds(ctx context.Context, collection string, sequence uint64) (bool, error) {
	msg, err := nilIfMissing(in.stream().GetMsg(ctx, sequence))
	return msg != nil && NewWrite(msg.Subject, msg.Header, nil, Order{}).Collection == collection, err
}

// Await returns once no write to the collection up to a sequence is waiting.
// Commits finish out of order, so it is not enough to watch that one write.
func (in *Inbox) Await(ctx context.Context, collection string, sequence uint64) error {
	const longestPause = 100 * time.Millisecond
	for start := time.Now(); ; {
		oldest, err := in.Oldest(ctx, api.Subject(collection, "*"))
		if err == nil && (oldest == 0 || oldest > sequence) {
			return nil
		}
		select {
		case <-time.After(min(time.Millisecond+time.Since(start)/10, longestPause)):
		case <-ctx.Done():
			return api.Errorf(api.Timeout, "writes up to sequence %d are still pending; raise timeout_ms, or ask again", sequence)
		}
	}
}

// Waiting yields the writes after a sequence that match a subject. The epoch is from [Inbox.End].
func (in *Inbox) Waiting(ctx context.Context, subject string, epoch int64, after uint64) iter.Seq2[Write, error] {
	return func(yield func(Write, error) bool) {
		for msg, err := range scan(ctx, in.stream(), subject, after) {
			if err != nil {
				yield(Write{}, err)
			} else if !yield(NewWrite(msg.Subject, msg.Header, msg.Data, Order{epoch, msg.Sequence}), nil) {
				return
			}
		}
	}
}

// Remove takes a write out of the inbox without a consumer.
func (in *Inbox) Remove(ctx context.Context, sequence uint64) error {
	return in.stream().DeleteMsg(ctx, sequence)
}

// KeepAlive tells the server that deliveries are still being worked on, until stop is called.
func KeepAlive(ackWait time.Duration, deliveries ...jetstream.Msg) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(ackWait / 4); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			for _, msg := range deliveries {
				_ = msg.InProgress() // if it is lost, the redelivery is harmless
			}
		}
	}()
	return stop
}
