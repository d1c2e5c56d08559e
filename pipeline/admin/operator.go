package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/braid/braid/pipeline/streams"
)

// rollCallWindow is how long workers have to answer. Nothing says how many there are.
const rollCallWindow = 500 * time.Millisecond

// Workers returns the processes that are running, with their lag on a collection.
func Workers(ctx context.Context, nc *nats.Conn, collection string) ([]Worker, error) {
	replies, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = replies.Unsubscribe() }()
	body, err := json.Marshal(order{Collection: collection})
	if err = cmp.Or(err, nc.PublishRequest(rollCallSubject, replies.Subject, body)); err != nil {
		return nil, err
	}
	window, cancel := context.WithTimeout(ctx, rollCallWindow)
	defer cancel()
	var workers []Worker
	for {
		msg, err := replies.NextMsgWithContext(window)
		if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) {
			slices.SortFunc(workers, func(a, b Worker) int { return cmp.Compare(a.String(), b.String()) })
			return workers, ctx.Err()
		}
		var w Worker
		if err == nil {
			err = json.Unmarshal(msg.Data, &w)
		}
		if err != nil {
			return nil, err
		}
		workers = append(workers, w)
	}
}

func (w Worker) String() string { return fmt.Sprintf("%s:%d", w.Host, w.PID) }

// A Report is the outcome of checking one index.
type Report struct {
	// Index is "Qdrant", or names a worker.
	Index    string
	Problems []string
	// Err says that the check, or the repair, could not be finished.
	Err error
}

// Check compares a collection's log with each of the workers' indexes, one at a time, and with Qdrant.
func Check(ctx context.Context, nc *nats.Conn, workers []Worker, collection string, repair bool) []Report {
	ask := func(index string, w Worker, qdrant bool) Report {
		problems, err := w.ask(ctx, nc, order{Collection: collection, Qdrant: qdrant, Repair: repair})
		return Report{Index: index, Problems: problems, Err: err}
	}
	var reports []Report
	for _, w := range workers {
		if slices.Contains(w.Roles, "query") {
			reports = append(reports, ask("worker "+w.String(), w, false))
		}
	}
	if i := slices.IndexFunc(workers, func(w Worker) bool { return w.Qdrant }); i >= 0 {
		reports = append(reports, ask("Qdrant", workers[i], true))
	}
	return reports
}

// Ready returns once every worker could serve a generation.
func Ready(ctx context.Context, nc *nats.Conn, generation streams.Collection) error {
	workers, err := Workers(ctx, nc, generation.Name)
	for _, w := range workers {
		if _, refusal := w.ask(ctx, nc, order{Ready: &generation}); refusal != nil {
			err = errors.Join(err, fmt.Errorf("worker %s is not ready: %w", w, refusal))
		}
	}
	return err
}

func (w Worker) ask(ctx context.Context, nc *nats.Conn, o order) (problems []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	body, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	var f findings
	msg, err := nc.RequestWithContext(ctx, checkSubject+w.ID, body)
	if err == nil {
		err = json.Unmarshal(msg.Data, &f)
	}
	if f.Error != "" {
		err = errors.New(f.Error)
	}
	return f.Problems, err
}
