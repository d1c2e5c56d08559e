package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/printable"
)

func (a *app) askCommand() *cobra.Command {
	var request api.AskRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Have a language model answer from the hits, with citations",
		Example: `  braid ask --llm ollama:llama3.2 "How often is a failed charge retried?"`,
		Args:    needs("a question"),
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			if request.Query, err = a.flaggedQuery(strings.Join(words, " ")); err != nil {
				return err
			}
			return a.withClient(cmd.Context(), searching, func(c *client.Client) error {
				reply, err := c.Ask(cmd.Context(), request)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(reply)
				}
				printAnswer(reply)
				return nil
			})
		},
	}
	cmd.Flags().IntVar(&request.Budget, "budget", api.DefaultBudget, "`tokens` of passages that the model is given")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the reply as JSON")
	a.addQueryFlags(cmd.Flags())
	return cmd
}

func printAnswer(reply api.AskReply) {
	if len(reply.Passages) == 0 {
		fmt.Print("Nothing was found, so no model was asked.")
	}
	for line := range strings.SplitSeq(reply.Answer, "\n") {
		fmt.Println(printable.Line(line))
	}
	cited := false
	for _, p := range reply.Passages {
		if p.Cited {
			cited = true
			fmt.Printf("[%d] %s, bytes %d to %d\n", p.Number, printable.Line(p.ID), p.Start, p.End)
		}
	}
	if !cited && reply.Answer != "" {
		note("the answer cites no passage")
	}
	for _, number := range reply.Unsupported {
		note("the answer cites [%d], which the model was not given", number)
	}
	noteDegraded(reply.Degraded)
}
