// Package client is the Go client of braid's NATS protocol.
package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/braid/braid/api"
	"github.com/braid/braid/tracing"
)

// replyGrace is how long past a request's own deadline the client waits for the worker to say so.
const replyGrace = 2 * time.Second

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

type request interface {
	Validate() error
	Waiting() api.Wait
}

func call[Reply any](ctx context.Context, c *Client, op api.Operation, r request) (reply Reply, err error) {
	if err := r.Validate(); err != nil {
		return reply, err
	}
	msg, err := c.message(ctx, op, r)
	if err != nil {
		return reply, err
	}
	limited, cancel := context.WithTimeout(ctx, r.Waiting().Timeout()+replyGrace)
	defer cancel()
	answer, err := c.nc.RequestMsgWithContext(limited, msg)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return reply, errNoWorker
	case errors.Is(err, nats.ErrMaxPayload):
		return reply, api.BadRequestf("the request is %d bytes, and NATS carries %d", len(msg.Data), c.nc.MaxPayload())
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return reply, api.Errorf(api.Timeout, "no reply to %s within %s", msg.Subject, r.Waiting().Timeout()+replyGrace)
	case err != nil:
		return reply, fmt.Errorf("request %s: %w", msg.Subject, err)
	case answer.Header.Get(micro.ErrorCodeHeader) != "":
		failure := api.ErrorReply{Error: &api.Error{Code: api.Internal, Message: answer.Header.Get(micro.ErrorHeader)}}
		_ = json.Unmarshal(answer.Data, &failure) // the header will do
		return reply, failure.Error
	}
	err = json.Unmarshal(answer.Data, &reply)
	return reply, err
}

var errNoWorker = api.Errorf(api.Unavailable, `no braid worker answers on this NATS server; start one with "braid serve --nats URL"`)

func (c *Client) message(ctx context.Context, op api.Operation, body any) (*nats.Msg, error) {
	msg := nats.NewMsg(api.Subject(c.collection, op))
	tracing.Inject(ctx, msg.Header)
	var err error
	if msg.Data, err = json.Marshal(body); err != nil {
		return nil, api.BadRequestf("%v", err)
	}
	return msg, nil
}
