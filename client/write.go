package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

const (
	uploadTimeout = 5 * time.Minute
	replyTimeout  = 5 * time.Second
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

// publish sends a write until the inbox has it. Its id is unique, so a repeat is recognized and nothing else is.
func (c *Client) publish(ctx context.Context, msg *nats.Msg) (sequence uint64, err error) {
	msg.Header.Set(jetstream.MsgIDHeader, nuid.Next())
	err = c.insist(ctx, func() error {
		attempt, cancel := context.WithTimeout(ctx, replyTimeout)
		defer cancel()
		ack, err := c.js.PublishMsg(attempt, msg)
		if err != nil {
			return fmt.Errorf("publish to %s: %w", msg.Subject, err)
		}
		sequence = ack.Sequence
		return nil
	})
	return sequence, err
}

// upload moves a put's body into the object store.
func (c *Client) upload(ctx context.Context, msg *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	name := nuid.Next()
	err := c.insist(ctx, func() error {
		bucket, err := c.openBucket(ctx)
		if err == nil {
			_, err = bucket.PutBytes(ctx, name, msg.Data)
		}
		return err
	})
	msg.Data = nil
	msg.Header.Set(api.HeaderObject, name)
	return err
}

// openBucket gives a new bucket as many replicas as the inbox has, so that uploads are as safe.
func (c *Client) openBucket(ctx context.Context) (jetstream.ObjectStore, error) {
	// Of two clients that create it at once, a cluster may answer only one.
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	name := api.UploadBucket(c.collection)
	if bucket, err := c.js.ObjectStore(ctx, name); !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	inbox, err := c.js.Stream(ctx, api.InboxStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, errNoWorker
	}
	if err != nil {
		return nil, err
	}
	return c.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: inbox.CachedInfo().Config.Replicas})
}
