package main

import (
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/eval"
	"github.com/braid/braid/feedback"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) feedbackCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "feedback", Short: "Export or forget the logged queries and what users did with them"}
	withJournal := func(use func(*cobra.Command, *streams.Journal) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			return a.withStreams(cmd.Context(), inspecting, func(_ *nats.Conn, s *streams.Streams) error {
				journal, err := s.Journal(cmd.Context())
				if err != nil {
					return err
				}
				return use(cmd, journal)
			})
		}
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "export",
		Short:   "Print the feedback as judged queries, for eval and tune",
		Example: "  braid feedback export > judged.jsonl",
		Args:    cobra.NoArgs,
		RunE: withJournal(func(cmd *cobra.Command, journal *streams.Journal) error {
			queries, err := feedback.Judgments(cmd.Context(), journal, a.collection)
			if err == nil && len(queries) == 0 {
				err = errors.New("no feedback on a logged query names a relevant document")
			}
			if err != nil {
				return err
			}
			return eval.WriteJudged(os.Stdout, queries)
		}),
	}, &cobra.Command{
		Use:   "purge",
		Short: "Delete the collection's logged queries and feedback",
		Args:  cobra.NoArgs,
		RunE: withJournal(func(cmd *cobra.Command, journal *streams.Journal) error {
			return journal.Purge(cmd.Context(), a.collection)
		}),
	})
	return cmd
}
