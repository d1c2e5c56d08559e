package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

const (
	uploadTimeout = 5 * time.Minute
	// publishPatience is how long a write is sent again while NATS elects a leader or reconnects.
	// It is shorter than the two minutes for which the inbox recognizes a repeat.
	publishPatience = 30 * time.Second
)

// Put stores or replaces a document. It returns once the write is safe in the
// inbox, with the sequence for [Client.Wait] or a query's After. While the
// collection's backlog is full, it waits.
func (c *Client) Put(ctx context.Context, doc api.Document) (sequence uint64, err error) {
	if err := doc.Normalize(); err != nil {
		return 0, err
	}
	body, err := encode(doc)
	if err != nil {
		return 0, err
	}
	return c.put(ctx, doc.ID, loader.JSON, body)
}

// PutFile stores the documents in a file's bytes, as [Client.Put] does. id is for a format that names none itself.
// It reads them first, as [loader.Load] does, and refuses the whole if one is invalid.
func (c *Client) PutFile(ctx context.Context, id, contentType string, body []byte) (sequence uint64, err error) {
	found := false
	for _, err := range loader.Load(id, contentType, bytes.NewReader(body)) {
		if found = true; err != nil {
			return 0, api.BadRequestf("%v", err)
		}
	}
	if !found {
		return 0, api.BadRequestf("the body holds no document")
	}
	return c.put(ctx, id, contentType, body)
}

func (c *Client) put(ctx context.Context, id, contentType string, body []byte) (uint64, error) {
	const headerRoom = 256
	if len(body) > api.MaxPutBytes {
		return 0, api.BadRequestf("the put is %d bytes; the limit is %d MiB", len(body), api.MaxPutBytes>>20)
	}
	msg := c.message(ctx, api.OpPut, body)
	for name, value := range map[string]string{api.HeaderID: id, api.HeaderContentType: contentType} {
		if value != "" {
			msg.Header.Set(name, value)
		}
	}
	if int64(msg.Size()+headerRoom) > c.nc.MaxPayload() {
		if err := c.upload(ctx, msg); err != nil {
			return 0, fmt.Errorf("upload %s: %w", api.Quote(id), err)
		}
	}
	return c.publish(ctx, msg)
}

// Delete removes a document. An unknown id is no error.
func (c *Client) Delete(ctx context.Context, id string) (sequence uint64, err error) {
	if err := api.ValidateID(id); err != nil {
		return 0, err
	}
	body, err := encode(api.Deletion{ID: id})
	if err != nil {
		return 0, err
	}
	return c.publish(ctx, c.message(ctx, api.OpDelete, body))
}

// upload moves a put's body into the object store.
func (c *Client) upload(ctx context.Context, msg *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	bucket, err := c.js.ObjectStore(ctx, api.UploadBucket(c.collection))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = c.createBucket(ctx)
	}
	if err != nil {
		return err
	}
	name := nuid.Next()
	if _, err := bucket.PutBytes(ctx, name, msg.Data); err != nil {
		return err
	}
	msg.Data = nil
	msg.Header.Set(api.HeaderObject, name)
	return nil
}

// createBucket gives uploads as many replicas as the inbox has, so that they are as safe.
func (c *Client) createBucket(ctx context.Context) (jetstream.ObjectStore, error) {
	inbox, err := c.js.Stream(ctx, api.InboxStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, errNoWorker
	}
	if err != nil {
		return nil, err
	}
	return c.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: api.UploadBucket(c.collection), Replicas: inbox.CachedInfo().Config.Replicas,
	})
}

// publish sends a write until the inbox has it. Its id is unique, so a repeat is recognized and nothing else is.
func (c *Client) publish(ctx context.Context, msg *nats.Msg) (uint64, error) {
	msg.Header.Set(jetstream.MsgIDHeader, nuid.Next())
	pauses := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2}
	giveUp := time.Now().Add(publishPatience)
	return backoff.Retry(ctx, func() (uint64, error) {
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		ack, err := c.js.PublishMsg(attempt, msg)
		switch {
		case err == nil:
			return ack.Sequence, nil
		case isBacklogFull(err):
			giveUp = time.Now().Add(publishPatience)
		case errors.Is(err, jetstream.ErrNoStreamResponse) && len(c.nc.Servers()) <= 1:
			return 0, backoff.Permanent(errNoWorker) // a lone server holds no election
		case isPassing(err) && time.Now().After(giveUp):
			return 0, backoff.Permanent(api.Errorf(api.Unavailable, "NATS acknowledged no write for %s; see its log, and whether its disk is full: %v", publishPatience, err))
		case !isPassing(err):
			return 0, backoff.Permanent(fmt.Errorf("publish to %s: %w", msg.Subject, err))
		}
		return 0, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

func isBacklogFull(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.Description == "maximum messages per subject exceeded"
}

func isPassing(err error) bool {
	const duplicateInProcess, tooManyRequests = 10158, 429
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode == duplicateInProcess || refusal.Code == tooManyRequests
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrReconnectBufExceeded)
}
