// Package cores shares the processor between queries and the work that can wait.
package cores

import (
	"context"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// Count is the number of cores that the process may use.
var Count = runtime.GOMAXPROCS(0)

// MakeRoom lets Go schedule more threads than there are cores. A thread that runs a model holds
// its place in the scheduler for milliseconds, and a request should not have to wait for that.
func MakeRoom() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(2 * Count)
	}
}

// A Queue runs at most one piece of work for each core at a time, in the order in which they came.
type Queue interface {
	Run(ctx context.Context, work func() error) error
}

// NewQueue returns a Queue that runs work on the caller's own goroutine.
func NewQueue() Queue { return make(turns, Count) }

type turns chan struct{}

func (t turns) Run(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

var urgent atomic.Bool

// KeepPriority is for a process that has no queries to give way to, and would only starve beside other programs.
// It must come before the first call of [Background].
func KeepPriority() { urgent.Store(true) }

// Background returns the process's Queue for work that should give way to any other.
var Background = sync.OnceValue(func() Queue {
	jobs := make(background)
	for range Count {
		go func() {
			runtime.LockOSThread() // for good: a thread cannot get its priority back
			if !urgent.Load() {
				lowerPriority()
			}
			for job := range jobs {
				job()
			}
		}()
	}
	return jobs
})

type background chan func()

func (b background) Run(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	select {
	case b <- func() { done <- work() }:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	}
}
