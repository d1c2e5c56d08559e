package embedder

import (
	"errors"
	"fmt"
	"time"
)

// ErrRejected marks a text that the embedder will never take. Any other error is worth another try.
var ErrRejected = errors.New("rejected")

// Reject marks err as final for the texts that caused it.
func Reject(err error) error { return fmt.Errorf("%w: %w", ErrRejected, err) }

// A BusyError is a backend's request to be left alone for a while, such as an HTTP 429.
type BusyError struct {
	RetryAfter time.Duration
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("the embedder is busy; it asks for a wait of %s", e.RetryAfter)
}

var (
	errNoDirection = errors.New("is all zeros or not finite")
	errKeywordOnly = errors.New("cannot be used: this collection is keyword-only")
)
