package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) collectionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "collections",
		Short: "List, drop and protect collections",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withStreams(cmd.Context(), inspecting, func(_ *nats.Conn, s *streams.Streams) error { return listCollections(cmd.Context(), s) })
		},
	}
	cmd.AddCommand(a.dropCommand(), a.requireCommand(), a.confineCommand())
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
