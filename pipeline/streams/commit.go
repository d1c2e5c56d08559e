package streams

import (
	"context"
	"errors"
	"maps"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

const (
	// MaxBatch is the most changes that one commit takes.
	MaxBatch = 500
	// A batch is written twice, first to a staging file, which pays only for several small records.
	leastBatched, batchBytes = 4, 8 << 20
)

// A Change is a record to commit, and the entry of its document that the caller last read.
type Change struct {
	*Record
	Previous Entry
}

// Commit makes each record its document's newest, unless a later write has committed.
// This is the one point at which a document changes, and repeating it does no harm.
func (l *Log) Commit(ctx context.Context, changes ...Change) error {
	messages, size := make([]*nats.Msg, len(changes)), 0
	for i, c := range changes {
		msg := nats.NewMsg(logPrefix(l.Collection) + token(c.ID))
		var err error
		if msg.Data, err = c.Encode(); err != nil {
			return err
		}
		if err := l.spill.wrap(ctx, logConfig(l.Collection).Name, msg); err != nil {
			return err
		}
		msg.Subject = l.door + token(c.ID) // only now: a spilled object is named after the subject that is stored
		messages[i], size = msg, size+len(msg.Data)
	}
	if len(changes) >= leastBatched && size <= batchBytes && l.batches && l.commitTogether(ctx, changes, messages) == nil {
		return nil
	}
	for i, c := range changes {
		if err := l.commitOne(ctx, c, messages[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) commitOne(ctx context.Context, c Change, msg *nats.Msg) (err error) {
	for !c.Previous.Supersedes(c.Order) {
		if err := swap(ctx, l.js, c.mark(msg), c.Previous.Version); !errors.Is(err, ErrConflict) {
			return err
		}
		if c.Previous, err = l.Latest(ctx, c.ID); err != nil {
			return err
		}
	}
	return nil
}

func (c Change) mark(msg *nats.Msg) *nats.Msg {
	if c.Previous.Record != nil {
		msg.Header.Set(replacesHeader, "1")
	}
	return msg
}

// commitTogether sends an atomic batch, for which the server syncs its disk once. Each
// record is still a compare-and-set, and one conflict fails them all. Whatever became of a
// batch that reports an error, committing its records one by one afterwards is safe.
func (l *Log) commitTogether(ctx context.Context, changes []Change, messages []*nats.Msg) error {
	id := nuid.Next()
	for i, c := range changes {
		if c.Previous.Supersedes(c.Order) {
			return ErrConflict
		}
		msg := &nats.Msg{Subject: messages[i].Subject, Data: messages[i].Data, Header: maps.Clone(messages[i].Header)}
		c.mark(msg).Header.Set("Nats-Batch-Id", id)
		msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(c.Previous.Version, 10))
		if i == len(changes)-1 {
			msg.Header.Set("Nats-Batch-Commit", "1")
			_, err := l.js.PublishMsg(ctx, msg)
			return err
		}
		if err := l.js.Conn().PublishMsg(msg); err != nil {
			return err
		}
	}
	return nil
}
