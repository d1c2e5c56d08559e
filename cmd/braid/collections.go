package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) collectionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "collections",
		Short: "List, create, drop, configure and protect collections",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withStreams(cmd.Context(), inspecting, func(_ *nats.Conn, s *streams.Streams) error { return listCollections(cmd.Context(), s) })
		},
	}
	cmd.AddCommand(a.createCommand(), a.dropCommand(), a.defaultsCommand(), a.requireCommand(), a.confineCommand())
	return cmd
}

func listCollections(ctx context.Context, s *streams.Streams) error {
	catalog, err := s.Catalog(ctx, nil)
	if err != nil {
		return err
	}
	rows := [][]any{{"collection", "embedder", "pending", "failed", "required filter"}}
	for _, c := range catalog.Collections {
		pending, pendingErr := s.Inbox.Pending(ctx, c.Name)
		failed, err := s.Failures.Count(ctx, c.Name)
		if err := errors.Join(pendingErr, err); err != nil {
			return err
		}
		rows = append(rows, []any{c.Name, c.Model.Name, pending, failed, strings.Join(catalog.Required[c.Name], " ")})
	}
	return printRows(rows...)
}

func (a *app) createCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "create NAME",
		Short:   "Make an empty collection with this command's --embedder, --language and chunk flags, instead of the workers'",
		Example: "  braid collections create handbuch --language de",
		Args:    cobra.MatchAll(needs("a collection's name"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := api.ValidateCollection(args[0]); err != nil {
				return err
			}
			return a.withStreams(cmd.Context(), writing, func(_ *nats.Conn, s *streams.Streams) error {
				made, err := a.create(cmd.Context(), s, args[0])
				if err == nil && !made {
					err = fmt.Errorf("collection %q exists, with other settings", args[0])
				}
				return err
			})
		},
	}
}

// create makes a collection as the flags describe it, and reports whether the one of that name now is so.
func (a *app) create(ctx context.Context, s *streams.Streams, name string) (bool, error) {
	shelf := a.newShelf()
	defer shelf.Close()
	model, err := shelf.Default(ctx)
	if err != nil {
		return false, err
	}
	wanted, err := a.workers.Ingest.Collection(name, model)
	if err != nil {
		return false, err
	}
	made, err := s.Create(ctx, wanted)
	return made.Settings() == wanted.Settings(), err
}

func (a *app) defaultsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "defaults NAME JSON",
		Short:   "Set the fusion, candidates and reranking of the queries that name none",
		Example: `  braid collections defaults kb '{"fusion": {"method": "rrf"}, "rerank": true}'` + "\n  braid collections defaults kb '{}'",
		Args:    cobra.MatchAll(needsAtLeast(2, "a collection's name and settings"), cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			var defaults api.Defaults
			if err := api.Decode([]byte(args[1]), &defaults); err != nil {
				return err
			}
			return a.setDefaults(cmd.Context(), args[0], defaults)
		},
	}
}

func (a *app) setDefaults(ctx context.Context, collection string, defaults api.Defaults) error {
	return a.withStreams(ctx, inspecting, func(_ *nats.Conn, s *streams.Streams) error {
		if _, err := s.Collection(ctx, collection); err != nil {
			return err
		}
		defer letWorkersNotice()
		return s.SetDefaults(ctx, collection, defaults)
	})
}

func (a *app) dropCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "drop NAME",
		Short:   "Delete a collection with its waiting and failed writes",
		Example: "  braid collections drop scratch",
		Args:    cobra.MatchAll(needs("a collection's name"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStreams(cmd.Context(), inspecting, func(_ *nats.Conn, s *streams.Streams) error {
				if err := s.Drop(cmd.Context(), args[0]); err != nil {
					return err
				}
				letWorkersNotice()
				fmt.Println("dropped", args[0])
				return nil
			})
		},
	}
}

func (a *app) requireCommand() *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use:     "require NAME FIELD...",
		Short:   "Refuse every read of a collection that does not filter on these metadata fields",
		Example: "  braid collections require kb tenant\n  braid collections require kb tenant 'owner|groups'\n  braid collections require kb --none",
		Args:    needs("a collection's name and fields"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if none != (len(args) == 1) {
				return errors.New("give the fields to require, or --none")
			}
			return a.withStreams(cmd.Context(), writing, func(_ *nats.Conn, s *streams.Streams) error {
				defer letWorkersNotice()
				return s.Require(cmd.Context(), args[0], args[1:])
			})
		},
	}
	cmd.Flags().BoolVar(&none, "none", false, "require no filter")
	return cmd
}

func (a *app) confineCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "confine NAME",
		Short:   "Ready a collection for a client that may use no other, and print that client's NATS permissions",
		Example: "  braid collections confine kb",
		Args:    cobra.MatchAll(needs("a collection's name"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStreams(cmd.Context(), writing, func(_ *nats.Conn, s *streams.Streams) error {
				if err := s.ConfineUploads(cmd.Context(), args[0]); err != nil {
					return err
				}
				fmt.Print(admin.Permissions(args[0]))
				return nil
			})
		},
	}
}

// letWorkersNotice returns once workers have had time to read the catalog again.
func letWorkersNotice() { time.Sleep(3 * streams.WatchInterval) }
