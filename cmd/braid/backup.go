package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save all collections, or --collection, with their vectors and unfinished writes",
		Example: "  braid backup braid.tar.gz",
		Args:    cobra.MatchAll(needs("a file to write"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStreams(cmd.Context(), inspecting, func(_ *nats.Conn, s *streams.Streams) error {
				// An earlier backup of that name stays until this one is whole.
				part, err := os.CreateTemp(filepath.Dir(args[0]), ".braid-backup")
				if err != nil {
					return err
				}
				defer os.Remove(part.Name())
				buffered := bufio.NewWriterSize(part, 1<<20)
				counts, err := admin.Backup(cmd.Context(), s, a.namedCollection(), buffered)
				if err := errors.Join(err, buffered.Flush(), part.Sync(), part.Close()); err != nil {
					return err
				}
				if counts == (admin.Counts{}) {
					return errors.New("there is no collection to save")
				}
				if err := os.Rename(part.Name(), args[0]); err != nil {
					return err
				}
				fmt.Println("saved", describeCounts(counts))
				return nil
			})
		},
	}
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Add the collections of a backup, without calling the model",
		Example: "  braid restore braid.tar.gz",
		Args:    cobra.MatchAll(needs("a backup"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			return a.withStreams(cmd.Context(), writing, func(_ *nats.Conn, s *streams.Streams) error {
				counts, err := admin.Restore(cmd.Context(), s, file)
				if err == nil {
					fmt.Println("restored", describeCounts(counts))
				}
				return err
			})
		},
	}
	a.addReplicasFlag(cmd.Flags())
	return cmd
}

func describeCounts(c admin.Counts) string {
	return fmt.Sprintf("%s, %s and %s", plural(c.Collections, "collection"), plural(c.Documents, "document"), plural(c.Writes, "unfinished write"))
}
