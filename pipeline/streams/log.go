package streams

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const logStreamPrefix = "BRAID_LOG_"

func logConfig(c Collection) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:               logStreamPrefix + c.Generation,
		Description:        "records of collection " + c.Name,
		Subjects:           []string{logPrefix(c) + "*"},
		MaxMsgsPerSubject:  1,
		AllowAtomicPublish: true, // a server before 2.12 leaves it off
	}
}

func logPrefix(c Collection) string { return "_BRAID.log." + c.Generation + "." }

// A Log is the truth about a collection: the newest record of each document, in
// the order of their commits. Every index is derived from it.
type Log struct {
	Collection Collection
	stream     jetstream.Stream
	js         jetstream.JetStream
	spill      *spill
	batches    bool
	door       string // the start of the subjects that commits go to
}

// An Entry is a record and its place in the log.
type Entry struct {
	*Record
	Version uint64
	// Time is when it was committed. Only a consumer's entries have it.
	Time time.Time
	// Last is the server's guess that the log held nothing newer. It can be wrong while a record is being replaced.
	Last bool
	// Whole says that [Log.Follow] has by now passed on every document that was written up to this version.
	Whole bool
}

// ErrDropped says that a collection's generation no longer exists.
var ErrDropped = jetstream.ErrStreamNotFound

// Log opens a collection's log.
func (s *Streams) Log(ctx context.Context, c Collection) (*Log, error) {
	stream, err := s.js.Stream(ctx, logConfig(c).Name)
	if err == nil {
		stream, err = s.adopt(ctx, stream)
	}
	if err != nil {
		return nil, fmt.Errorf("log of collection %q: %w", c.Name, err)
	}
	return s.newLog(c, stream), nil
}

func (s *Streams) newLog(c Collection, stream jetstream.Stream) *Log {
	return &Log{Collection: c, stream: stream, js: s.js, spill: s.spill, door: logPrefix(c), batches: stream.CachedInfo().Config.AllowAtomicPublish}
}

// Latest returns a document's newest entry. Its Record is nil if there has never been one.
func (l *Log) Latest(ctx context.Context, id string) (Entry, error) {
	msg, err := last(ctx, l.stream, logPrefix(l.Collection)+token(id))
	if msg == nil {
		return Entry{}, err
	}
	return l.entry(ctx, msg.Sequence, msg.Header, msg.Data)
}

func (l *Log) entry(ctx context.Context, version uint64, header nats.Header, data []byte) (Entry, error) {
	data, err := l.spill.unwrap(ctx, header, data)
	if err != nil {
		return Entry{}, err
	}
	record, err := DecodeRecord(data, l.Collection.Model.Dimensions)
	if err != nil {
		return Entry{}, fmt.Errorf("entry %d of collection %q: %w", version, l.Collection.Name, err)
	}
	return Entry{Record: record, Version: version}, nil
}

// Supersedes reports whether the entry is of this write or a later one.
func (e Entry) Supersedes(order Order) bool { return e.Record != nil && !e.Order.Before(order) }

// End returns the version of the newest entry.
func (l *Log) End(ctx context.Context) (uint64, error) {
	end, _, err := l.State(ctx)
	return end, err
}

// State returns the version of the newest entry, and whether ingest workers may commit.
func (l *Log) State(ctx context.Context) (end uint64, open bool, err error) {
	info, err := l.stream.Info(ctx)
	if err != nil {
		return 0, false, err
	}
	return info.State.LastSeq, slices.Contains(info.Config.Subjects, logPrefix(l.Collection)+"*"), nil
}

// Count returns how many records there are, tombstones included.
func (l *Log) Count(ctx context.Context) (int, error) {
	info, err := l.stream.Info(ctx)
	if err != nil {
		return 0, err
	}
	return int(info.State.Msgs), nil
}

// Follow passes each entry after a version to visit, in order, until an error or the end of ctx.
//
// A record that is replaced before it is read leaves a gap in the versions, and its document
// is owed until the reader gets to where the log ended after the gap, with no new gap on the way.
func (l *Log) Follow(ctx context.Context, after uint64, visit func(Entry) error) error {
	consumer, err := l.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       after + 1,
		InactiveThreshold: time.Minute,
	})
	if err != nil {
		return err
	}
	// The client's own limits in bytes do not serve: alone, one sets aside room for a million
	// messages, and beside a count its status messages overflow the buffer and push records out.
	const bytesInFlight = 48 << 20 // a server gives up on a client that is 64 MiB behind
	inFlight := min(max(bytesInFlight/int(l.js.Conn().MaxPayload()), 2), 256)
	messages, err := consumer.Messages(jetstream.PullMaxMessages(inFlight), jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for end, gap := uint64(0), true; ; { // an earlier reader may have left one
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		entry, err := l.Read(ctx, msg)
		if err != nil {
			return err
		}
		if gap = gap || entry.Version > after+1; gap && entry.Version >= end {
			if end, err = l.End(ctx); err != nil {
				return err
			}
			gap = false
		}
		entry.Whole, after = entry.Version >= end, entry.Version
		if err := visit(entry); err != nil {
			return err
		}
	}
}

var errReplayed = errors.New("replayed")

// Replay passes every document's entry to visit. One that is replaced meanwhile may come twice, but never not at all.
func (l *Log) Replay(ctx context.Context, visit func(Entry) error) error {
	return l.ReplayAfter(ctx, 0, visit)
}

// ReplayAfter is [Log.Replay] for the entries after a version.
func (l *Log) ReplayAfter(ctx context.Context, after uint64, visit func(Entry) error) error {
	end, err := l.End(ctx)
	if err != nil || end <= after {
		return err
	}
	err = l.Follow(ctx, after, func(entry Entry) error {
		if err := visit(entry); err != nil || !entry.Whole {
			return err
		}
		return errReplayed
	})
	if errors.Is(err, errReplayed) {
		return nil
	}
	return err
}
