package streams

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
	"golang.org/x/sync/errgroup"
)

const (
	// MaxBatch is the most changes that one commit takes.
	MaxBatch = 500
	// A batch is written twice, first to a staging file, which pays only for several small records.
	leastBatched, batchBytes = 4, 8 << 20
)

// A Change is a record to commit, and what the caller takes for its document's newest entry. A wrong guess only costs time.
type Change struct {
	*Record
	Previous Entry

	msg *nats.Msg
}

// Commit makes each record its document's newest, unless a later write has committed.
// This is the one point at which a document changes, and repeating it does no harm.
func (l *Log) Commit(ctx context.Context, changes ...Change) (err error) {
	changes, size := slices.Clone(changes), 0
	for i, c := range changes {
		if changes[i].msg, err = l.message(ctx, c.Record); err != nil {
			return err
		}
		size += len(changes[i].msg.Data)
	}
	if len(changes) >= leastBatched && size <= batchBytes && l.batches {
		if l.commitTogether(ctx, changes) == nil {
			return nil
		}
		if err := l.readPrevious(ctx, changes); err != nil || l.commitTogether(ctx, changes) == nil {
			return err
		}
	}
	for _, c := range changes {
		if err := l.commitOne(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) message(ctx context.Context, r *Record) (msg *nats.Msg, err error) {
	name := token(r.ID)
	msg = nats.NewMsg(logPrefix(l.Collection) + name)
	if msg.Data, err = r.Encode(); err == nil {
		err = l.spill.wrap(ctx, logConfig(l.Collection).Name, msg)
	}
	msg.Subject = l.door + name // only now: a spilled object is named after the subject that is stored
	return msg, err
}

func (l *Log) readPrevious(ctx context.Context, changes []Change) error {
	const atOnce = 32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range changes {
		group.Go(func() (err error) {
			changes[i].Previous, err = l.Latest(ctx, changes[i].ID)
			return err
		})
	}
	return group.Wait()
}

func (l *Log) commitOne(ctx context.Context, c Change) (err error) {
	for !c.Previous.Supersedes(c.Order) {
		if err := swap(ctx, l.js, c.mark(c.msg), c.Previous.Version); !errors.Is(err, ErrConflict) {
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
// batch that reports an error, committing its records again is safe.
func (l *Log) commitTogether(ctx context.Context, changes []Change) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Previous.Supersedes(c.Order) })
	id := nuid.Next()
	for i, c := range changes {
		msg := &nats.Msg{Subject: c.msg.Subject, Data: c.msg.Data, Header: maps.Clone(c.msg.Header)}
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
