package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [DOC_ID]",
		Short:   "Show a collection's counts and failed writes, or one document's state",
		Example: "  braid status\n  braid status docs/retry-policy.md",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			request := api.StatusRequest{Wait: patient, Filter: a.filter}
			if len(ids) > 0 {
				request.ID = ids[0]
			}
			return a.withClient(cmd.Context(), inspecting, func(c *client.Client) error {
				status, err := c.Status(cmd.Context(), request)
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(status)
				case request.ID != "":
					return printDocument(request.ID, status)
				}
				return printCollection(cmd.Context(), c, status)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the reply as JSON")
	a.addFilterFlag(cmd.Flags())
	return cmd
}

func printDocument(id string, status api.StatusReply) error {
	rows := [][]any{{"document", id}, {"state", status.State}}
	if f := status.Failure; f != nil {
		rows = append(rows, []any{"failure", fmt.Sprintf("%s %d: %s", f.Operation, f.Sequence, f.Reason)})
	}
	if doc := status.Document; doc != nil {
		rows = append(rows, []any{"serving", fmt.Sprintf("put %d, %s", doc.Sequence, plural(doc.Chunks, "chunk"))}, []any{"sha256", doc.Hash})
	}
	return printRows(rows...)
}

func printCollection(ctx context.Context, c *client.Client, status api.StatusReply) error {
	name, model := status.Collection, status.Settings.Embedder
	if !status.Exists {
		name += " (not created yet)"
	}
	if s := status.Settings; s.Precision != "" {
		model += fmt.Sprintf(" (%s, %d dimensions)", s.Precision, s.Dimensions)
	}
	if err := printRows(
		[]any{"collection", name}, []any{"embedder", model},
		[]any{"documents", status.Documents}, []any{"chunks", status.Chunks},
		[]any{"pending", status.Pending}, []any{"failed", status.Failed},
	); err != nil || status.Failed == 0 {
		return err
	}
	rows := [][]any{{}, {"sequence", "write", "id", "reason"}}
	shown := 0
	for f, err := range c.Failures(ctx) {
		if err != nil {
			return err
		}
		if shown++; shown > problemsShown {
			rows = append(rows, []any{fmt.Sprintf("and %d more", status.Failed-problemsShown)})
			break
		}
		rows = append(rows, []any{f.Sequence, f.Operation, f.ID, f.Reason})
	}
	return printRows(rows...)
}
