package bert

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Turns lets as many texts run at a time as there are cores, in the order in which they came.
type Turns struct{ free *semaphore.Weighted }

// NewTurns returns Turns for every core.
func NewTurns() *Turns { return &Turns{semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))} }

// Run waits for a turn, and calls work.
func (t *Turns) Run(ctx context.Context, work func() error) error {
	if err := t.free.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.free.Release(1)
	return work()
}
