// Braid is a hybrid-search worker for RAG, and its command line.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/braid/braid/internal/cores"
)

func main() {
	cores.MakeRoom()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	work, abort := context.WithCancelCause(ctx)
	err := newRoot(&app{abort: abort}).ExecuteContext(work)
	if ctx.Err() == nil {
		err = cmp.Or(context.Cause(work), err)
	} else if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			if line = strings.TrimSpace(line); line != "" {
				note("braid: %s", line)
			}
		}
		os.Exit(1)
	}
}

func newRoot(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "braid",
		Short: "Hybrid search for RAG, over NATS",
		Long: `braid chunks and embeds documents, and answers queries with keyword and vector search fused.

A command talks to --nats if given; else to the process that holds --data; else
it runs the workers itself for as long as it needs them.
Every flag has a variable: BRAID_CHUNK_SIZE sets --chunk-size.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return app.prepare(cmd)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q (put -- before a query that starts with a dash)", err, cmd.CommandPath()+" --help")
	})
	app.addFlags(root.PersistentFlags())
	root.AddCommand(app.serveCommand(), app.ingestCommand(), app.searchCommand(), app.whyCommand(), app.statusCommand(), app.deleteCommand(), app.askCommand(), app.mcpCommand(),
		app.evalCommand(), app.tuneCommand(), app.feedbackCommand(), app.experimentCommand(),
		app.collectionsCommand(), app.migrateCommand(), app.retryCommand(), app.checkCommand(), app.backupCommand(), app.restoreCommand())
	return root
}

// version is the tag or commit that Go stamped into the program.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// readEnvironment gives each flag that was not set the value of its variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		names := []string{"BRAID_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
		for _, name := range append(names, flag.Annotations[alsoVariable]...) {
			if value := os.Getenv(name); value != "" && !flag.Changed {
				if setErr := flags.Set(flag.Name, value); setErr != nil {
					err = errors.Join(err, fmt.Errorf("%s: %w", name, setErr))
				}
			}
		}
	})
	return err
}

// alsoVariable is the annotation that names another variable for a flag.
const alsoVariable = "variable"

// needs checks that a command has at least one argument, and shows a working call if not.
func needs(what string) cobra.PositionalArgs { return needsAtLeast(1, what) }

func needsAtLeast(n int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= n {
			return nil
		}
		example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
		return fmt.Errorf("%s needs %s, as in: %s", cmd.Name(), what, example)
	}
}

func newLogger(verbose, serving bool) *slog.Logger {
	level := slog.LevelWarn
	switch {
	case verbose:
		level = slog.LevelDebug
	case serving:
		level = slog.LevelInfo
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}
