package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

// idleAfter is how long a lane waits for a write before it rests.
const idleAfter = 5 * time.Second

// A lane consumes one subject: the puts, or the deletes, of one collection.
// Each has its own turns, so no backlog and no stuck write holds up another lane.
type lane struct {
	turns  chan struct{} // holds a token for each write in hand
	active bool          // guarded by Worker.mu
}

// wake makes sure that a subject is being consumed.
func (w *Worker) wake(subject string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.lanes[subject]
	if l == nil {
		l = &lane{turns: make(chan struct{}, w.config.Concurrency)}
		w.lanes[subject] = l
	}
	if l.active || w.intake.Err() != nil {
		return
	}
	l.active = true
	w.running.Go(func() {
		if err := w.consume(subject, l); err != nil && w.intake.Err() == nil {
			w.log.Warn("writes must wait", "subject", subject, "error", err)
			sleep(w.intake, pollInterval)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if l.active = false; len(l.turns) == 0 {
			delete(w.lanes, subject)
		}
	})
}

func (w *Worker) consume(subject string, l *lane) error {
	collection, op := api.SplitSubject(subject)
	err := api.ValidateCollection(collection)
	if err == nil && op == api.OpPut {
		err = w.admit(w.intake, collection)
	}
	if api.CodeOf(err) == api.BadRequest {
		return w.refuseAll(w.intake, subject, err)
	}
	if err != nil {
		return err
	}
	consumer, epoch, err := w.streams.Inbox.Consumer(w.intake, subject, w.config.AckWait)
	for more := true; more && err == nil; {
		more, err = w.fetch(consumer, epoch, l)
	}
	return err
}

// fetch takes only as many writes as the lane can start at once, so none expires
// in a buffer or is kept from an idle worker. It reports whether any came.
func (w *Worker) fetch(consumer jetstream.Consumer, epoch int64, l *lane) (bool, error) {
	select {
	case l.turns <- struct{}{}:
	case <-w.intake.Done():
		return false, nil
	}
	taken := 1
	for ; len(l.turns) < cap(l.turns); taken++ {
		l.turns <- struct{}{}
	}
	defer func() {
		for range taken {
			<-l.turns
		}
	}()
	w.pulling.RLock()
	defer w.pulling.RUnlock()
	if w.intake.Err() != nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(w.intake, idleAfter)
	defer cancel()
	batch, err := consumer.Fetch(taken, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(time.Second))
	if err != nil {
		return false, err
	}
	asked := taken
	for msg := range batch.Messages() {
		taken--
		w.running.Go(func() {
			defer func() { <-l.turns }()
			w.handle(msg, epoch)
		})
	}
	if err := batch.Error(); !errors.Is(err, context.DeadlineExceeded) && err != nil {
		return false, err
	}
	return taken < asked, nil
}

// refuseAll fails the writes to a collection that cannot exist. It needs no consumer, of which there is a limit.
func (w *Worker) refuseAll(ctx context.Context, subject string, reason error) error {
	end, err := w.streams.Inbox.End(ctx)
	if err != nil {
		return err
	}
	for write, err := range w.streams.Inbox.Waiting(ctx, subject, end.Epoch, 0) {
		if err != nil {
			return err
		}
		// A producer can publish to a literal "*", which as a filter matches every collection.
		if api.Subject(write.Collection, write.Operation) != subject {
			continue
		}
		if err := w.streams.Failures.Add(ctx, write, api.PeekID(write.Body, write.HeaderID), reason); err != nil {
			return err
		}
		if err := w.streams.Inbox.Remove(ctx, write.Place.Sequence); err != nil {
			return err
		}
	}
	return nil
}
