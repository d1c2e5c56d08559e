package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/braid/braid/api"
	"github.com/braid/braid/tracing"
)

// replyGrace is how long past a request's own deadline the client waits for the worker to say so.
const replyGrace = 2 * time.Second

var errNoWorker = api.Errorf(api.Unavailable, `no braid worker answers on this NATS server; start one with "braid serve --nats URL"`)

type request interface {
	Validate() error
	Waiting() api.Wait
}

func call[Reply any](ctx context.Context, c *Client, op api.Operation, r request) (reply Reply, err error) {
	if err := r.Validate(); err != nil {
		return reply, err
	}
	body, err := encode(r)
	if err == nil {
		body, err = c.exchange(ctx, c.message(ctx, op, body), r.Waiting())
	}
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

// Request sends a body as it is, and returns that of the reply. It is for programs that pass requests on.
func (c *Client) Request(ctx context.Context, op api.Operation, body []byte) ([]byte, error) {
	var wait api.Wait
	if json.Unmarshal(body, &wait) != nil || wait.Validate() != nil {
		wait = api.Wait{} // it is bare text, or the worker will refuse it
	}
	if op == api.OpAsk {
		wait = api.AskRequest{Query: api.Query{Wait: wait}}.Waiting()
	}
	return c.exchange(ctx, c.message(ctx, op, body), wait)
}

func (c *Client) exchange(ctx context.Context, msg *nats.Msg, wait api.Wait) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, wait.Timeout()+replyGrace)
	defer cancel()
	answer, err := c.nc.RequestMsgWithContext(limited, msg)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, errNoWorker
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, api.BadRequestf("the request is %d bytes, and NATS carries %d", len(msg.Data), c.nc.MaxPayload())
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return nil, api.Errorf(api.Timeout, "no reply to %s within %s", msg.Subject, wait.Timeout()+replyGrace)
	case err != nil:
		return nil, fmt.Errorf("request %s: %w", msg.Subject, err)
	case answer.Header.Get(micro.ErrorCodeHeader) != "":
		failure := api.ErrorReply{Error: &api.Error{Code: api.Internal, Message: answer.Header.Get(micro.ErrorHeader)}}
		_ = json.Unmarshal(answer.Data, &failure) // the header will do
		return nil, failure.Error
	}
	return answer.Data, nil
}

func (c *Client) message(ctx context.Context, op api.Operation, body []byte) *nats.Msg {
	msg := &nats.Msg{Subject: api.Subject(c.collection, op), Header: nats.Header{}, Data: body}
	tracing.Inject(ctx, msg.Header)
	return msg
}

func encode(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, api.BadRequestf("%v", err)
	}
	return body, nil
}
