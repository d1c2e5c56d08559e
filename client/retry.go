package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

// writePatience is how long a write is sent again while NATS elects a leader or reconnects.
// It is shorter than the two minutes for which the inbox recognizes a repeat.
const writePatience = 30 * time.Second

// insist repeats a step of a write through passing faults, and for as long as the backlog is full.
func (c *Client) insist(ctx context.Context, step func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2}
	giveUp := time.Now().Add(writePatience)
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := step()
		switch {
		case err == nil:
		case isBacklogFull(err):
			giveUp = time.Now().Add(writePatience)
		case isUnheard(err) && len(c.nc.Servers()) <= 1:
			err = backoff.Permanent(errNoWorker) // a lone server holds no election
		case !isPassing(err):
			err = backoff.Permanent(err)
		case time.Now().After(giveUp):
			err = backoff.Permanent(api.Errorf(api.Unavailable, "NATS acknowledged no write for %s; see its log, and whether its disk is full: %v", writePatience, err))
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

func isBacklogFull(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.Description == "maximum messages per subject exceeded"
}

func isUnheard(err error) bool {
	return errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrNoResponders)
}

// isPassing includes a bucket that another client is making: its name is in use, yet it may not be found.
func isPassing(err error) bool {
	const clusterUnavailable, duplicateInProcess, tooManyRequests = 10008, 10158, 429
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.Code == tooManyRequests || slices.Contains([]jetstream.ErrorCode{
			clusterUnavailable, duplicateInProcess, jetstream.JSErrCodeStreamNameInUse, jetstream.JSErrCodeStreamNotFound,
		}, refusal.ErrorCode)
	}
	return isUnheard(err) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrReconnectBufExceeded)
}
