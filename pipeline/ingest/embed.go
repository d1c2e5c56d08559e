package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
)

const (
	// strikes is how often in a row texts may fail while the embedder takes others, before they are given up.
	strikes      = 5
	embedTimeout = 10 * time.Minute
)

// embed waits out a failing embedder for as long as it takes. It gives up only
// on texts that the embedder rejects, or that keep failing while a probe succeeds:
// those would otherwise hold their turn for ever.
func (b *builder) embed(ctx context.Context, texts []string) ([][]float32, error) {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 2, RandomizationFactor: 0.2,
	}
	for struck := 0; ; {
		vectors, err := b.embedOnce(ctx, texts)
		if err == nil || ctx.Err() != nil {
			return vectors, err
		}
		pause := pauses.NextBackOff()
		busy, isBusy := errors.AsType[*embedder.BusyError](err)
		switch {
		case errors.Is(err, embedder.ErrRejected):
			struck = strikes
		case isBusy:
			pause = max(pause, busy.RetryAfter)
		case b.healthy(ctx):
			struck++
		default:
			struck = 0
		}
		if struck >= strikes {
			return nil, api.BadRequestf("embedding failed: %v", err)
		}
		b.log.Warn("waiting for the embedder", "pause", pause.Round(time.Millisecond), "error", err)
		if !sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (b *builder) healthy(ctx context.Context) bool {
	_, err := b.embedOnce(ctx, []string{"probe"})
	return err == nil
}

func (b *builder) embedOnce(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	ctx, span := b.tracer.Embedding(ctx, b.model.Identity().Name, len(texts))
	vectors, err := b.model.EmbedDocuments(ctx, texts)
	span.Finish(err)
	return vectors, err
}
