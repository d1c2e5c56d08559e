package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/importer"
	"github.com/braid/braid/internal/printable"
)

func (a *app) whyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "why QUERY DOC_ID",
		Short:   "Say why a document is not among a query's hits, and what would bring it back",
		Example: `  braid why "card declined" docs/payment-failures.md`,
		Args:    needsAtLeast(2, "a query and a document's id"),
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			q, err := a.flaggedQuery(strings.Join(args[:last], " "))
			if err != nil {
				return err
			}
			q.Wait = api.Wait{TimeoutMS: 60_000} // checking a remedy may take a dozen queries
			return a.withClient(cmd.Context(), searching, func(c *client.Client) error {
				reply, err := c.Why(cmd.Context(), api.WhyRequest{ID: importer.Resolve(cmd.Context(), c, args[last]), Query: q})
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(reply)
				}
				return printWhy(reply)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the reply as JSON")
	a.addQueryFlags(cmd.Flags())
	return cmd
}

func printWhy(why api.WhyReply) error {
	noteDegraded(why.Degraded)
	fmt.Println(printable.Line(verdict(why)))
	var rows [][]any
	for i, at := range []*api.Standing{why.Keyword, why.Vector, why.Fused, why.Reranked} {
		if at != nil {
			rows = append(rows, []any{"  " + []string{"keyword", "vector", "fused", "reranked"}[i], fmt.Sprintf("rank %d, score %.4f, chunk %d", at.Rank, at.Score, at.Chunk)})
		}
	}
	if len(why.MissingTerms) > 0 {
		rows = append(rows, []any{"  lacks", strings.Join(why.MissingTerms, ", ")})
	}
	if why.Fusion != nil {
		rows = append(rows, []any{"  fusion", describeWeighing(why.Fusion)})
	}
	if why.Remedy != nil {
		rows = append(rows, []any{"  remedy", describeRemedy(why.Remedy)})
	}
	return printRows(rows...)
}

func verdict(why api.WhyReply) string {
	return strings.ReplaceAll(string(why.Verdict), "_", " ") + ": " + why.Detail
}

func describeWeighing(w *api.Weighing) string {
	text := fmt.Sprintf("%s, keyword %.2f and vector %.2f", w.Method, w.Weights.Keyword, w.Weights.Vector)
	if w.Reason != "" {
		text += ": " + w.Reason
	}
	return text
}

func describeRemedy(r *api.Remedy) string {
	return fmt.Sprintf("with %s it is hit %d", compactJSON(r.Set), r.Rank)
}
