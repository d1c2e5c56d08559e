package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/braid/braid/adapters/agent"
	"github.com/braid/braid/client"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Give an agent read-only search and fetch tools, over standard input and output",
		Example: `  braid mcp --collection kb --filter '{"public": true}'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.flaggedQuery("the agent's own")
			if err != nil {
				return err
			}
			return a.withClient(cmd.Context(), searching, func(c *client.Client) error {
				return agent.NewServer(c, settings, cmd.Root().Version).Run(cmd.Context(), &mcp.StdioTransport{})
			})
		},
	}
	a.addQueryFlags(cmd.Flags())
	return cmd
}
