package streams

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// replacesHeader marks a record that is not its document's first.
	replacesHeader = "Braid-Replaces"
	// FeedAckWait is how long after a worker dies its part of a feed goes to another.
	FeedAckWait = 20 * time.Second
)

// A Feed is one copying of a log into a Qdrant collection, from the start. If
// that collection is lost, a new feed fills one with another name, so no
// worker can take the half-filled collection for the whole one.
type Feed struct {
	// Name is that of the Qdrant collection, and of the log's consumers for it. It is empty if there is no feed.
	Name     string
	revision uint64
}

// Feed returns a generation's current feed.
func (s *Streams) Feed(ctx context.Context, generation string) (Feed, error) {
	msg, err := last(ctx, s.catalog, s.subject(feedEntry, generation))
	if msg == nil {
		return Feed{}, err
	}
	return Feed{Name: string(msg.Data), revision: msg.Sequence}, nil
}

// ReplaceFeed makes a new feed the current one, or fails with [ErrConflict] if old no longer is.
func (s *Streams) ReplaceFeed(ctx context.Context, log *Log, old Feed, name string) error {
	err := swap(ctx, s.js, &nats.Msg{Subject: s.subject(feedEntry, log.Collection.Generation), Data: []byte(name)}, old.revision)
	if err == nil && old.Name != "" {
		_ = log.stream.DeleteConsumer(ctx, old.Name) // one that is left behind holds nothing back
		_ = log.stream.DeleteConsumer(ctx, old.Name+"-prune")
	}
	return err
}

// ForgetFeed removes the feed of a generation that has been dropped.
func (s *Streams) ForgetFeed(ctx context.Context, generation string) error {
	return s.catalog.Purge(ctx, jetstream.WithPurgeSubject(s.subject(feedEntry, generation)))
}

// Copier returns the consumer, shared by all workers, of the records that a feed has yet to copy.
func (l *Log) Copier(ctx context.Context, f Feed) (jetstream.Consumer, error) {
	return l.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: f.Name, AckPolicy: jetstream.AckExplicitPolicy, AckWait: FeedAckWait, MaxAckPending: 10_000,
	})
}

// Pruner returns the consumer of the records whose earlier versions a feed has yet to remove. It carries no bodies.
func (l *Log) Pruner(ctx context.Context, f Feed) (jetstream.Consumer, error) {
	return l.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: f.Name + "-prune", AckPolicy: jetstream.AckExplicitPolicy, AckWait: FeedAckWait, MaxAckPending: 10_000, HeadersOnly: true,
	})
}

// Copied returns the version up to which a feed has copied every record that was not replaced first.
func (l *Log) Copied(ctx context.Context, f Feed) (uint64, error) {
	if f.Name == "" {
		return 0, nil
	}
	consumer, err := l.stream.Consumer(ctx, f.Name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("read the progress of %s: %w", f.Name, err)
	}
	return consumer.CachedInfo().AckFloor.Stream, nil
}

// Read decodes a message from one of the log's consumers.
func (l *Log) Read(ctx context.Context, msg jetstream.Msg) (Entry, error) {
	place, err := msg.Metadata()
	if err != nil {
		return Entry{}, err
	}
	entry, err := l.entry(ctx, place.Sequence.Stream, msg.Headers(), msg.Data())
	entry.Time, entry.Last = place.Timestamp, place.NumPending == 0
	return entry, err
}

// DocumentKey returns what stands for a document's id in subjects.
func DocumentKey(id string) string { return token(id) }

// Replacement returns the key of a log message's document, and whether the document had a record before it.
func Replacement(msg jetstream.Msg) (key string, replaces bool) {
	return msg.Subject()[strings.LastIndexByte(msg.Subject(), '.')+1:], msg.Headers().Get(replacesHeader) != ""
}
