package streams

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
	"github.com/braid/braid/tracing"
)

// An Order is a write's place among all writes. The highest wins, whenever it is processed.
type Order struct {
	Epoch    int64  `json:"epoch"`    // of the inbox, from 1; restored writes have lower ones
	Sequence uint64 `json:"sequence"` // in the inbox
}

// Before reports whether o loses to other.
func (o Order) Before(other Order) bool {
	return cmp.Or(cmp.Compare(o.Epoch, other.Epoch), cmp.Compare(o.Sequence, other.Sequence)) < 0
}

// A Write is a put or a delete as its producer sent it.
type Write struct {
	Collection string        `json:"collection"`
	Operation  api.Operation `json:"operation"`
	// Place is where the inbox took it. Order is the same, unless the write is being sent again.
	Place Order `json:"place"`
	Order Order `json:"order"`
	// HeaderID, ContentType and Object are the message's headers.
	HeaderID    string `json:"header_id,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Object      string `json:"object,omitempty"`
	Body        []byte `json:"-"`
}

// NewWrite reads a message of the inbox.
func NewWrite(subject string, header nats.Header, body []byte, place Order) Write {
	w := Write{
		Place:       place,
		Order:       place,
		HeaderID:    tracing.Header(header, api.HeaderID),
		ContentType: tracing.Header(header, api.HeaderContentType),
		Object:      tracing.Header(header, api.HeaderObject),
		Body:        body,
	}
	if first, ok := parseOrder(header.Get(orderHeader)); ok && first.Before(place) {
		w.Order = first
	}
	w.Collection, w.Operation = api.SplitSubject(subject)
	return w
}

// Documents yields what a put's body holds.
func (w Write) Documents(body io.Reader) iter.Seq2[api.Document, error] {
	return loader.Load(w.HeaderID, w.ContentType, body)
}

// IDs returns the documents that the write names, as far as that shows without fetching an upload.
func (w Write) IDs() []string {
	if w.Operation == api.OpDelete || w.Object != "" {
		return []string{api.PeekID(w.Body, w.HeaderID)}
	}
	if loader.IsSingle(w.HeaderID, w.ContentType) {
		return []string{w.HeaderID}
	}
	var ids []string
	for doc, err := range w.Documents(bytes.NewReader(w.Body)) {
		if err == nil || doc.ID != "" {
			ids = append(ids, doc.ID)
		}
	}
	return ids
}

// An Upload is the object that holds the body of a large put.
type Upload struct {
	Size   int64
	bucket jetstream.ObjectStore
	info   *jetstream.ObjectInfo
}

// Upload finds a put's object. One that is missing or too large is an [api.BadRequest].
func (s *Streams) Upload(ctx context.Context, w Write) (*Upload, error) {
	name := api.UploadBucket(w.Collection)
	bucket, err := s.js.ObjectStore(ctx, name)
	var info *jetstream.ObjectInfo
	if err == nil {
		info, err = bucket.GetInfo(ctx, w.Object)
	}
	switch {
	case errors.Is(err, jetstream.ErrBucketNotFound), errors.Is(err, jetstream.ErrObjectNotFound), errors.Is(err, jetstream.ErrBadObjectMeta):
		return nil, api.BadRequestf("header %s: bucket %s has no object %s", api.HeaderObject, name, api.Quote(w.Object))
	case err != nil:
		return nil, err
	case info.Opts != nil && info.Opts.Link != nil:
		// Following it would read another bucket with the worker's rights.
		return nil, api.BadRequestf("header %s: %s is a link", api.HeaderObject, api.Quote(w.Object))
	}
	upload := &Upload{Size: int64(info.Size), bucket: bucket, info: info}
	if info.Size > api.MaxPutBytes {
		return upload, api.BadRequestf("object %s is %d bytes; the limit is %d MiB", api.Quote(w.Object), info.Size, api.MaxPutBytes>>20)
	}
	return upload, nil
}

// Read returns the upload's bytes.
func (u *Upload) Read(ctx context.Context) ([]byte, error) {
	data, err := readObject(ctx, u.bucket, u.info.Name, u.Size)
	if errors.Is(err, jetstream.ErrDigestMismatch) || errors.Is(err, errOtherObject) {
		return nil, api.BadRequestf("object %s: %v", api.Quote(u.info.Name), err)
	}
	return data, err
}

// Older reports whether the upload was made before a moment.
func (u *Upload) Older(than time.Time) bool { return u.info.ModTime.Before(than) }

// Remove deletes the upload, unless its producer has since stored something else under the name.
func (u *Upload) Remove(ctx context.Context) error {
	info, err := u.bucket.GetInfo(ctx, u.info.Name)
	if err != nil || info.NUID != u.info.NUID {
		return err
	}
	return u.bucket.Delete(ctx, info.Name)
}

var errOtherObject = errors.New("its contents are not what its description says")

func readObject(ctx context.Context, bucket jetstream.ObjectStore, name string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	object, err := bucket.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	info, err := object.Info()
	if err != nil {
		return nil, err
	}
	if info.Size > uint64(limit) {
		return nil, errOtherObject
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(object, int64(info.Size)+1)); err != nil {
		return nil, err
	}
	if uint64(data.Len()) != info.Size {
		return nil, errOtherObject
	}
	return data.Bytes(), nil
}

const objectTimeout = 2 * time.Minute
