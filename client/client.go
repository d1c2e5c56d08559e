// Package client is the Go client of braid's NATS protocol.
package client

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

// A Client uses one collection. It is safe for concurrent use. A worker's
// refusal is an [*api.Error], whose code [api.CodeOf] returns.
type Client struct {
	nc         *nats.Conn
	js         jetstream.JetStream
	collection string
}

// New returns a client on a connection, which stays the caller's to close.
func New(nc *nats.Conn, collection string) (*Client, error) {
	if err := api.ValidateCollection(collection); err != nil {
		return nil, err
	}
	js, err := jetstream.New(nc)
	return &Client{nc: nc, js: js, collection: collection}, err
}

// Collection returns the name of the client's collection.
func (c *Client) Collection() string { return c.collection }

// Query searches. The trace in ctx, if any, continues in the worker.
func (c *Client) Query(ctx context.Context, q api.Query) (api.Reply, error) {
	return call[api.Reply](ctx, c, api.OpQuery, q)
}

// Why says what became of one document in a query.
func (c *Client) Why(ctx context.Context, r api.WhyRequest) (api.WhyReply, error) {
	return call[api.WhyReply](ctx, c, api.OpWhy, r)
}

// Ask has the worker's language model answer from a query's hits.
func (c *Client) Ask(ctx context.Context, r api.AskRequest) (api.AskReply, error) {
	return call[api.AskReply](ctx, c, api.OpAsk, r)
}

// Feedback records what a user did with a reply.
func (c *Client) Feedback(ctx context.Context, f api.Feedback) error {
	_, err := call[struct{}](ctx, c, api.OpFeedback, f)
	return err
}

// Queries returns the latest logged queries, newest first.
func (c *Client) Queries(ctx context.Context, r api.QueriesRequest) ([]api.LoggedQuery, error) {
	reply, err := call[api.QueriesReply](ctx, c, api.OpQueries, r)
	return reply.Queries, err
}

// Status describes the collection, and the document or write that the request names.
func (c *Client) Status(ctx context.Context, r api.StatusRequest) (api.StatusReply, error) {
	return call[api.StatusReply](ctx, c, api.OpStatus, r)
}

// Wait returns once every write up to a sequence is searchable or has failed, however long that takes.
func (c *Client) Wait(ctx context.Context, sequence uint64) error {
	for {
		_, err := c.Status(ctx, api.StatusRequest{Filter: api.Nothing, Wait: api.Wait{After: sequence, TimeoutMS: 30_000}})
		if api.CodeOf(err) != api.Timeout || ctx.Err() != nil {
			return err
		}
	}
}

// WaitFor returns once one write has taken effect, whatever waits before it. If it failed, the error gives the reason.
func (c *Client) WaitFor(ctx context.Context, sequence uint64) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		status, err := c.Status(ctx, api.StatusRequest{Sequence: sequence, Filter: api.Nothing, Wait: api.Wait{TimeoutMS: 30_000}})
		switch {
		case err != nil || status.State == api.Done:
			return err
		case status.State == api.Failed:
			return api.BadRequestf("%s", status.Failure.Reason)
		case status.State == api.Unknown:
			return api.Errorf(api.NotFound, "no write has sequence %d", sequence)
		}
		time.Sleep(pause)
	}
}
