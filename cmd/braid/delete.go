package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/importer"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete DOC_ID...",
		Short:   "Delete documents, and return once no query finds them",
		Example: "  braid delete docs/retry-policy.md",
		Args:    needs("a document's id"),
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			for _, id := range ids {
				if err := api.ValidateID(id); err != nil {
					return err
				}
			}
			return a.withClient(ctx, inspecting, func(c *client.Client) error {
				sequences := make([]uint64, len(ids))
				known := 0
				for i, id := range ids {
					id = importer.Resolve(ctx, c, id)
					// An id that is still in the backlog is deleted too; finding it there would take long.
					_, err := c.GetPart(ctx, api.GetRequest{ID: id, Wait: patient})
					if api.CodeOf(err) == api.NotFound {
						note("no document %s is stored", api.Quote(id))
					} else {
						known++
					}
					if sequences[i], err = c.Delete(ctx, id); err != nil {
						return err
					}
				}
				for _, sequence := range sequences {
					if err := c.WaitFor(ctx, sequence); err != nil {
						return err
					}
				}
				fmt.Println("deleted", plural(known, "document"))
				return nil
			})
		},
	}
}
