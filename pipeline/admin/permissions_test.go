package admin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/admin"
)

func TestThePermissionsConfineAClientToItsCollection(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	file := filepath.Join(folder, "nats.conf")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `
		listen: "127.0.0.1:-1"
		jetstream { store_dir: %q }
		authorization { users: [{user: worker, password: w}, {user: tenant, password: t, %s}] }`, folder, admin.Permissions("kb")), 0o600))
	options, err := server.ProcessConfigFile(file)
	require.NoError(t, err)
	options.NoSigs = true
	s, err := server.NewServer(options)
	require.NoError(t, err)
	s.Start()
	defer s.Shutdown()
	require.True(t, s.ReadyForConnections(time.Minute))

	connect := func(options ...nats.Option) *nats.Conn {
		nc, err := nats.Connect(s.ClientURL(), options...)
		require.NoError(t, err)
		t.Cleanup(nc.Close)
		return nc
	}
	put := func(nc *nats.Conn, collection, text string) *client.Client {
		c, err := client.New(nc, collection)
		require.NoError(t, err)
		sequence, err := c.Put(ctx, api.Document{ID: "d", Text: text})
		require.NoError(t, err)
		require.NoError(t, c.WaitFor(ctx, sequence))
		return c
	}
	worker := connect(nats.UserInfo("worker", "w"))
	workers, err := pipeline.Start(ctx, worker, pipeline.Config{Models: embedder.None(), Folder: t.TempDir()})
	require.NoError(t, err)
	defer func() { require.NoError(t, workers.Stop(context.Background())) }()
	require.NoError(t, workers.Streams.ConfineUploads(ctx, "kb"))
	other := put(worker, "other", "private")

	refusals := make(chan error, 100)
	tenant := connect(nats.UserInfo("tenant", "t"), nats.CustomInboxPrefix(api.InboxPrefix("kb")),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	large := "walrus" + strings.Repeat(" ", 2<<20)
	own, err := put(tenant, "kb", large).Get(ctx, api.GetRequest{ID: "d"})
	require.NoError(t, err)
	require.True(t, large == own.Text)
	require.Empty(t, refusals)

	for _, subject := range []string{
		"braid.other.query", "braid.other.put", "braid.other.delete", "braid.*.get", "braid.kb.failed", "_BRAID.workers", "$SRV.INFO",
		"$O.braid-uploads-other.C.x", "$O.braid-spill.M.x", "$JS.API.STREAM.MSG.GET.BRAID_INBOX", "$JS.API.STREAM.LIST",
		"$JS.API.STREAM.UPDATE.OBJ_braid-uploads-kb", "$JS.API.DIRECT.GET.OBJ_braid-uploads-kb", "$JS.API.CONSUMER.CREATE.OBJ_braid-uploads-kb",
	} {
		require.NoError(t, tenant.Publish(subject, nil))
		require.ErrorIs(t, <-refusals, nats.ErrPermissionViolation, subject)
	}
	for _, subject := range []string{">", "_INBOX.>", "braid.other.>", "braid.*.inbox.>", "braid.kb.query", "_BRAID.>"} {
		_, err := tenant.SubscribeSync(subject)
		require.NoError(t, err)
		require.ErrorIs(t, <-refusals, nats.ErrPermissionViolation, subject)
	}

	// NATS checks no reply subject, so what answers a client must do no harm anywhere.
	for _, to := range []string{"braid.other.delete", "braid.other.put", "_BRAID.catalog.collection.other"} {
		for _, subject := range []string{"braid.kb.get", "braid.kb.delete", "$JS.API.STREAM.INFO.OBJ_braid-uploads-kb"} {
			require.NoError(t, tenant.PublishRequest(subject, to, []byte(`{"id": "d"}`)))
		}
	}
	put(tenant, "kb", "later")
	end, err := workers.Streams.Inbox.End(ctx)
	require.NoError(t, err)
	kept, err := other.Get(ctx, api.GetRequest{ID: "d", Wait: api.Wait{After: end.Sequence}})
	require.NoError(t, err)
	require.Equal(t, "private", kept.Text)
	_, err = workers.Streams.Catalog(ctx, nil)
	require.NoError(t, err)
}
