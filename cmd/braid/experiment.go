package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/feedback"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) experimentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "experiment", Short: "Split live queries between two settings, and compare what users do"}
	cmd.AddCommand(a.startExperimentCommand(), a.reportExperimentCommand(), &cobra.Command{
		Use:   "stop",
		Short: "Give every user the collection's defaults again; the report stays",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withExperiment(cmd.Context(), func(s *streams.Streams, e api.Experiment) error {
				if e.Stopped = true; e.ID == "" {
					return errNoExperiment
				}
				defer letWorkersNotice()
				return s.SetExperiment(cmd.Context(), a.collection, e)
			})
		},
	})
	return cmd
}

var errNoExperiment = errors.New(`this collection has had no experiment; begin one with "braid experiment start"`)

// withExperiment calls use with the collection's latest experiment, which is zero if it has had none.
func (a *app) withExperiment(ctx context.Context, use func(*streams.Streams, api.Experiment) error) error {
	return a.withStreams(ctx, inspecting, func(_ *nats.Conn, s *streams.Streams) error {
		_, missing := s.Collection(ctx, a.collection)
		catalog, err := s.Catalog(ctx, nil)
		if err = cmp.Or(missing, err); err != nil {
			return err
		}
		return use(s, catalog.Experiments[a.collection])
	})
}

func (a *app) startExperimentCommand() *cobra.Command {
	var next api.Experiment
	cmd := &cobra.Command{
		Use:     "start A B",
		Short:   `Answer the queries that name a "user" with settings A or B, each laid over the collection's defaults`,
		Example: `  braid experiment start '{}' '{"rerank": true}'`,
		Args:    cobra.MatchAll(needsAtLeast(2, "two settings"), cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, arms []string) error {
			if err := cmp.Or(api.Decode([]byte(arms[0]), &next.A), api.Decode([]byte(arms[1]), &next.B)); err != nil {
				return err
			}
			next.ID = time.Now().UTC().Format("20060102T150405.000Z")
			return a.withExperiment(cmd.Context(), func(s *streams.Streams, e api.Experiment) error {
				if e.ID != "" && !e.Stopped {
					return fmt.Errorf(`experiment %s is running; end it with "braid experiment stop"`, e.ID)
				}
				if _, err := s.Journal(cmd.Context()); err != nil {
					return err
				}
				defer letWorkersNotice()
				return s.SetExperiment(cmd.Context(), a.collection, next)
			})
		},
	}
	cmd.Flags().Float64Var(&next.Share, "share", 0.5, "of the users, who get B")
	return cmd
}

func (a *app) reportExperimentCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Compare the arms of the latest experiment",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withExperiment(cmd.Context(), func(s *streams.Streams, e api.Experiment) error {
				if e.ID == "" {
					return errNoExperiment
				}
				journal, err := s.Journal(cmd.Context())
				if err != nil {
					return err
				}
				outcome, err := feedback.Compare(cmd.Context(), journal, a.collection, e)
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(outcome)
				}
				return printOutcome(outcome)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the outcome as JSON")
	return cmd
}

func printOutcome(o feedback.Outcome) error {
	rows := [][]any{
		{"", "a", "b", "b less a, ±95%"},
		{"settings", compactJSON(o.Experiment.A), compactJSON(o.Experiment.B), ""},
		{"users", o.Users[api.ArmA], o.Users[api.ArmB], ""},
		{"queries", o.Queries[api.ArmA], o.Queries[api.ArmB], ""},
	}
	for _, m := range o.Measures {
		difference := "-"
		if min(m.A.N, m.B.N) > 0 {
			difference = describeDifference(m.Difference)
		}
		rows = append(rows, []any{m.Name, describeEstimate("%.3f", m.A), describeEstimate("%.3f", m.B), difference})
	}
	return printRows(append(rows, nil, []any{"winner: " + cmp.Or(o.Winner, "none")})...)
}
