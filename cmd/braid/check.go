package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/internal/printable"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) checkCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Compare every index with the log, for all collections or for --collection",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return a.withStreams(ctx, inspecting, func(nc *nats.Conn, s *streams.Streams) error {
				catalog, err := s.Catalog(ctx, nil)
				if err != nil {
					return err
				}
				if only := a.namedCollection(); only != "" {
					c, err := s.Collection(ctx, only)
					if err != nil {
						return err
					}
					catalog.Collections = []streams.Collection{c}
				}
				workers, err := admin.Workers(ctx, nc, a.collection)
				if err != nil {
					return err
				}
				if !slices.ContainsFunc(workers, func(w admin.Worker) bool { return slices.Contains(w.Roles, "query") }) {
					return errors.New("no query worker answers, so there is no index to check")
				}
				unsound := 0
				for _, c := range catalog.Collections {
					for _, report := range admin.Check(ctx, nc, workers, c.Name, repair) {
						verdict, sound := judge(report, repair)
						if fmt.Println(printable.Line(fmt.Sprintf("%s, %s: %s", c.Name, report.Index, verdict))); !sound {
							unsound++
						}
					}
				}
				if unsound > 0 {
					return fmt.Errorf("%s failed; braid check --repair mends what differs from the log", plural(unsound, "check"))
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "mend what differs, from the log and without the model")
	return cmd
}

func judge(report admin.Report, repair bool) (verdict string, sound bool) {
	switch {
	case report.Err != nil:
		return strings.Join(append(report.Problems, report.Err.Error()), "; "), false
	case len(report.Problems) == 0:
		return "ok", true
	case repair:
		return "repaired: " + strings.Join(report.Problems, "; "), true
	}
	return strings.Join(report.Problems, "; "), false
}

// namedCollection returns --collection if it was given, for commands that otherwise cover all.
func (a *app) namedCollection() string {
	if a.flags.Changed("collection") {
		return a.collection
	}
	return ""
}
