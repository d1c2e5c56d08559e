package reranker

import (
	"context"
	"fmt"
	"io"
	"sync"
)

// A Lazy is a [Reranker] that loads its model when it is first needed, so that
// a worker whose queries never rerank downloads nothing.
type Lazy struct {
	name string
	open func(context.Context) (Reranker, error)

	life context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	attempt *attempt
}

type attempt struct {
	done     chan struct{}
	reranker Reranker
	err      error
}

// NewLazy returns a Lazy. It calls open until that succeeds once.
func NewLazy(name string, open func(context.Context) (Reranker, error)) *Lazy {
	l := &Lazy{name: name, open: open}
	l.life, l.stop = context.WithCancel(context.Background())
	return l
}

// Name implements [Reranker].
func (l *Lazy) Name() string { return l.name }

// Load returns the model. If ctx ends first, loading goes on for the next caller.
func (l *Lazy) Load(ctx context.Context) (Reranker, error) {
	a := l.begin()
	select {
	case <-a.done:
		return a.reranker, a.err
	case <-ctx.Done():
		return nil, fmt.Errorf("the model %s is still loading", l.name)
	}
}

func (l *Lazy) begin() *attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.attempt != nil {
		return l.attempt
	}
	a := &attempt{done: make(chan struct{})}
	l.attempt = a
	go func() {
		defer close(a.done)
		if a.reranker, a.err = l.open(l.life); a.err != nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.attempt = nil
		}
	}()
	return a
}

// Rerank implements [Reranker].
func (l *Lazy) Rerank(ctx context.Context, query string, passages []string) (Result, error) {
	r, err := l.Load(ctx)
	if err != nil {
		return Result{}, err
	}
	return r.Rerank(ctx, query, passages)
}

// Close frees the model, if it was loaded.
func (l *Lazy) Close() error {
	l.stop()
	l.mu.Lock()
	a := l.attempt
	l.mu.Unlock()
	if a == nil {
		return nil
	}
	<-a.done
	if closer, ok := a.reranker.(io.Closer); ok && a.err == nil {
		return closer.Close()
	}
	return nil
}
