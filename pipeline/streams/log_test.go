package streams

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestAReplayMissesNoDocumentThatIsBeingReplaced(t *testing.T) {
	const documents = 4
	s, ctx := newStreams(t), t.Context()
	log, err := s.Prepare(ctx, Collection{Name: "kb"})
	require.NoError(t, err)
	write := func(round uint64) error {
		var changes []Change
		for n := range documents {
			changes = append(changes, Change{Record: &Record{ID: fmt.Sprint(n), Order: Order{1, round}}})
		}
		return log.Commit(ctx, changes...)
	}
	require.NoError(t, write(1))
	var writer errgroup.Group
	var stop atomic.Bool
	writer.Go(func() (err error) {
		for round := uint64(2); err == nil && !stop.Load(); round++ {
			err = write(round)
		}
		return err
	})
	defer func() {
		stop.Store(true)
		require.NoError(t, writer.Wait())
	}()
	for range 500 {
		seen := map[string]bool{}
		require.NoError(t, log.Replay(ctx, func(entry Entry) error {
			seen[entry.ID] = true
			return nil
		}))
		require.Len(t, seen, documents)
	}
}
