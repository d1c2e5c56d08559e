package streams

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/braid/braid/api"
)

// orderHeader holds the order of a write that is sent again. It can only lower
// a write's order, so a client that sets it harms nothing but its own write.
const orderHeader = "Braid-Order"

func (o Order) String() string { return fmt.Sprintf("%d:%d", o.Epoch, o.Sequence) }

func parseOrder(text string) (o Order, ok bool) {
	_, err := fmt.Sscanf(text, "%d:%d", &o.Epoch, &o.Sequence)
	return o, err == nil
}

// Resend puts a write in the inbox again, and returns its new sequence. It keeps its order, so it still loses to any later write.
func (s *Streams) Resend(ctx context.Context, w Write) (uint64, error) {
	msg := &nats.Msg{Subject: api.Subject(w.Collection, w.Operation), Data: w.Body, Header: nats.Header{orderHeader: {w.Order.String()}}}
	if w.Operation == api.OpPut && int64(len(w.Body)+len(w.HeaderID)+len(w.ContentType)+headerRoom) > s.js.Conn().MaxPayload() {
		bucket, err := s.OpenUploads(ctx, w.Collection)
		if err != nil {
			return 0, err
		}
		w.Object, msg.Data = nuid.Next(), nil
		if _, err := bucket.PutBytes(ctx, w.Object, w.Body); err != nil {
			return 0, err
		}
	}
	for name, value := range map[string]string{api.HeaderID: w.HeaderID, api.HeaderContentType: w.ContentType, api.HeaderObject: w.Object} {
		if value != "" {
			msg.Header.Set(name, value)
		}
	}
	ack, err := s.js.PublishMsg(ctx, msg)
	if err != nil {
		return 0, fmt.Errorf("send write %d again: %w", w.Place.Sequence, err)
	}
	return ack.Sequence, nil
}

// OpenUploads returns a collection's bucket for large puts, which it creates if need be.
func (s *Streams) OpenUploads(ctx context.Context, collection string) (jetstream.ObjectStore, error) {
	if err := api.ValidateCollection(collection); err != nil {
		return nil, err
	}
	name := api.UploadBucket(collection)
	bucket, err := s.js.ObjectStore(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: s.replicas})
	}
	return bucket, err
}

// ConfineUploads readies a collection's bucket for clients that may not create it. It turns off
// direct gets, by which a client could have the server send a body of its own to any subject.
func (s *Streams) ConfineUploads(ctx context.Context, collection string) error {
	if _, err := s.OpenUploads(ctx, collection); err != nil {
		return err
	}
	stream, err := s.js.Stream(ctx, "OBJ_"+api.UploadBucket(collection))
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	config.AllowDirect = false
	_, err = s.js.UpdateStream(ctx, config)
	return err
}

// Retry sends each of a collection's failed writes again. It returns how many, and the sequence of the last.
func (s *Streams) Retry(ctx context.Context, collection string) (sent int, sequence uint64, err error) {
	info, err := s.Failures.stream.Info(ctx)
	if err != nil {
		return 0, 0, err
	}
	for failure, err := range s.Failures.All(ctx, collection, 0) {
		if err == nil && failure.Cursor() > info.State.LastSeq {
			break // it has failed again already
		}
		if err == nil {
			failure.Write.Body, err = s.Failures.Body(ctx, failure)
		}
		if err == nil {
			sequence, err = s.Resend(ctx, failure.Write)
		}
		if err == nil {
			err = s.Failures.Remove(ctx, failure)
		}
		if err != nil {
			return sent, sequence, err
		}
		sent++
	}
	return sent, sequence, nil
}
