package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

func (a *app) searchCommand() *cobra.Command {
	var paths []string
	var asJSON bool
	var color string
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search a collection",
		Example: `  braid search "ERR 1042 billing retry"
  braid search --ingest examples/support "card declined"
  braid search --filter '{"team": "billing"}' --json refunds
  braid search -- --dry-run`,
		Args: needs("a query"),
		RunE: func(cmd *cobra.Command, words []string) error {
			q, queryErr := a.flaggedQuery(strings.Join(words, " "))
			style, err := chooseStyle(color, os.Stdout)
			if err = errors.Join(err, queryErr); err != nil {
				return err
			}
			p, job := searching, &ingestion{}
			if len(paths) > 0 {
				if job, err = newIngestion(paths); err != nil {
					return err
				}
				p = writing
			} else if q.Mode == api.Keyword {
				p = inspecting
			}
			return a.withClient(cmd.Context(), p, func(c *client.Client) error {
				if p == writing {
					if err := job.run(cmd.Context(), c); err != nil {
						return err
					}
					note("%s", job.summary())
				}
				reply, err := c.Query(cmd.Context(), q)
				if err != nil {
					return cmp.Or(job.failure(), err)
				}
				if asJSON {
					return errors.Join(printJSON(reply), job.failure())
				}
				style.printReply(os.Stdout, q, reply, a.language)
				return job.failure()
			})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&paths, "ingest", nil, "ingest this `path` first; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print the reply as JSON")
	flags.StringVar(&color, "color", "auto", "highlight matches: auto, always or never")
	flags.BoolVar(&a.query.Explain, "explain", false, "also show the fusion weights and their reason; with --json, every candidate")
	a.addQueryFlags(flags)
	return cmd
}
