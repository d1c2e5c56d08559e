package main

import (
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry",
		Short: "Send a collection's failed writes again; each still loses to any later write",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return a.withStreams(ctx, inspecting, func(nc *nats.Conn, s *streams.Streams) error {
				c, err := client.New(nc, a.collection)
				if err != nil {
					return err
				}
				sent, last, err := s.Retry(ctx, a.collection)
				if err == nil {
					err = c.Wait(ctx, last)
				}
				if err != nil {
					return err
				}
				fmt.Println("retried", plural(sent, "write"))
				status, err := c.Status(ctx, api.StatusRequest{Filter: api.Nothing, Wait: patient})
				if err == nil && status.Failed > 0 {
					err = fmt.Errorf("%s failed again; braid status says why", plural(status.Failed, "write"))
				}
				return err
			})
		},
	}
}
