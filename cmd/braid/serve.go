package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/braid/braid/internal/datadir"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/query"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) serveCommand() *cobra.Command {
	h := &host{lasting: true}
	var port httpOptions
	var logMiB int64
	var roles []string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the workers, with an embedded NATS server unless --nats is given",
		Example: "  braid serve\n  braid serve --nats nats://nats.internal:4222 --roles ingest",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.workers.Roles, err = parseRoles(roles); err != nil {
				return err
			}
			log := &a.workers.QueryLog
			if log.Off, log.Bytes = log.Retention == 0, logMiB<<20; !a.flags.Changed("query-log") {
				log.Retention = 0 // the journal keeps what it has
			}
			if err := port.secure(a.nats); err != nil {
				return err
			}
			return a.serve(cmd.Context(), h, port)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&h.listen, "listen", "127.0.0.1:4222", "`address` of the embedded NATS server")
	port.addFlags(flags)
	flags.StringSliceVar(&roles, "roles", []string{"ingest", "query"}, "workers to run")
	flags.DurationVar(&h.drain, "drain", 20*time.Second, "time to finish the work in hand after a signal")
	flags.IntVar(&a.workers.Capacity, "capacity", query.DefaultCapacity, "`requests` in hand past which the next is answered overloaded")
	flags.IntVar(&a.workers.Ingest.Concurrency, "concurrency", 0, "`puts` of one collection in hand at a time (default: 4 a core)")
	flags.DurationVar(&a.workers.Ingest.AckWait, "ack-wait", 10*time.Second, "time after which a dead worker's writes go to another")
	flags.DurationVar(&a.workers.Staleness, "staleness", pipeline.DefaultStaleness, "how far behind its log a query worker may be and still answer")
	flags.IntVar(&a.workers.Streams.Backlog, "backlog", 0, "waiting `puts` past which a collection refuses more (default: 1,000,000)")
	flags.DurationVar(&a.workers.QueryLog.Retention, "query-log", streams.DefaultRetention, "how long queries and feedback are kept; 0 logs none")
	flags.Int64Var(&logMiB, "query-log-mib", 0, "`size` past which the oldest logged queries go sooner (default 512)")
	a.addReplicasFlag(flags)
	return cmd
}

func parseRoles(names []string) (roles pipeline.Role, err error) {
	for _, name := range names {
		role, known := map[string]pipeline.Role{"ingest": pipeline.Ingest, "query": pipeline.Query}[name]
		if !known {
			return 0, fmt.Errorf("--roles: %q is neither ingest nor query", name)
		}
		roles |= role
	}
	return roles, nil
}

func (a *app) serve(ctx context.Context, h *host, port httpOptions) (err error) {
	var undo cleanups
	defer undo.run(&err)
	if h.dir, err = a.hold(ctx, &undo); err != nil {
		return err
	}
	var serving atomic.Bool
	httpAddress, err := port.listen(h, func() bool { return serving.Load() && ctx.Err() == nil }, &undo)
	if err != nil {
		return err
	}
	shelf := a.newShelf()
	undo.add(shelf.Close)
	h.models, h.token = shelf, a.nats.token
	a.workers.OneModel = slices.ContainsFunc([]string{"embedder", "precision", "query-prefix", "document-prefix"}, a.flags.Changed)
	if err := h.start(ctx, a, &undo); err != nil {
		return err
	}
	debug.FreeOSMemory() // loading a model and the indexes leaves much behind
	serving.Store(true)
	a.log.Info("ready", "nats", h.url, "http", httpAddress, "data", a.data, "embedder", h.models.DefaultName())
	<-ctx.Done()
	a.log.Info("stopping")
	return nil
}

// hold takes the data folder. It waits for a passing command to finish, but not for another serve.
func (a *app) hold(ctx context.Context, undo *cleanups) (*datadir.Dir, error) {
	dir, address, err := a.enter(ctx, undo)
	if address != nil && !address.Lasting {
		note("waiting for the command that holds %s to finish", a.data)
	}
	for ; address != nil && err == nil; address, err = dir.Enter(ctx) {
		if address.Lasting {
			return nil, fmt.Errorf("another braid serve holds %s, at %s; give each its own --data", a.data, address.URL)
		}
		if err := errors.Join(dir.Leave(), ctx.Err()); err != nil {
			return nil, err
		}
		time.Sleep(200 * time.Millisecond)
	}
	return dir, err
}
