package streams

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/internal/natsserver"
)

// unopened hides streams from lookups, as a server of a cluster does until it has opened them.
type unopened struct {
	jetstream.JetStream
	prefix string
}

func (u unopened) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	if strings.HasPrefix(name, u.prefix) {
		return nil, jetstream.ErrStreamNotFound
	}
	return u.JetStream.Stream(ctx, name)
}

func newStreams(t *testing.T) *Streams {
	server, err := natsserver.Start(natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Log: slog.Default()})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	nc, err := server.Connect()
	require.NoError(t, err)
	t.Cleanup(nc.Close)
	s, err := Open(t.Context(), nc, Config{})
	require.NoError(t, err)
	return s
}

func TestAStreamThatAnotherWorkerIsMakingIsWaitedFor(t *testing.T) {
	s := newStreams(t)
	for _, name := range []string{"BRAID_CATALOG", "BRAID_FAILED", "BRAID_INBOX"} {
		late := &Streams{js: unopened{s.js, name}}
		err := late.open(t.Context(), Config{})
		require.ErrorContains(t, err, name)
		require.True(t, IsPassing(err), err)
	}
	require.False(t, IsPassing(ErrFormat))
}

func TestALargeRecordIsSweptOnlyOnceItsCollectionIsDropped(t *testing.T) {
	s, ctx := newStreams(t), t.Context()
	c, err := s.Create(ctx, Collection{Name: "kb"})
	require.NoError(t, err)
	msg := &nats.Msg{Subject: logPrefix(c) + token("big"), Header: nats.Header{}, Data: make([]byte, s.js.Conn().MaxPayload())}
	require.NoError(t, s.spill.wrap(ctx, logConfig(c).Name, msg))
	require.NoError(t, swap(ctx, s.js, msg, 0))

	s.js = unopened{s.js, logConfig(c).Name}
	require.NoError(t, s.Sweep(ctx, 0))
	_, err = s.spill.bucket.GetInfo(ctx, msg.Header.Get(spillHeader))
	require.NoError(t, err)

	require.NoError(t, s.Drop(ctx, "kb"))
	require.NoError(t, s.Sweep(ctx, 0))
	_, err = s.spill.bucket.GetInfo(ctx, msg.Header.Get(spillHeader))
	require.ErrorIs(t, err, jetstream.ErrObjectNotFound)
}
