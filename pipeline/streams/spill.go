package streams

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

const (
	spillBucket = "braid-spill"
	spillHeader = "Braid-Spill"
	// headerRoom is left for the headers that a publish adds.
	headerRoom = 1024
)

// spill keeps the bodies of records and failures that are too large for one message.
type spill struct {
	js     jetstream.JetStream
	bucket jetstream.ObjectStore
	recent atomic.Pointer[spilled]
}

type spilled struct {
	name string
	data []byte
}

func (s *Streams) openSpill(ctx context.Context) (*spill, error) {
	bucket, err := s.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: spillBucket, Replicas: s.replicas})
	return &spill{js: s.js, bucket: bucket}, err
}

// wrap moves a message's body into an object if it must. The object's name says which message owns it.
func (s *spill) wrap(ctx context.Context, stream string, msg *nats.Msg) error {
	if int64(msg.Size()+headerRoom) <= s.js.Conn().MaxPayload() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	name := strings.Join([]string{stream, msg.Subject, nuid.Next()}, "/")
	if _, err := s.bucket.PutBytes(ctx, name, msg.Data); err != nil {
		return fmt.Errorf("store a large record: %w", err)
	}
	msg.Header.Set(spillHeader, name)
	msg.Data = nil
	return nil
}

// unwrap returns a message's body, which the caller must not change. The last
// object stays in memory for a moment, since a client reads a large one page by page.
func (s *spill) unwrap(ctx context.Context, header nats.Header, data []byte) ([]byte, error) {
	name := header.Get(spillHeader)
	if name == "" {
		return data, nil
	}
	if recent := s.recent.Load(); recent != nil && recent.name == name {
		return recent.data, nil
	}
	data, err := readObject(ctx, s.bucket, name, math.MaxInt64)
	if err != nil {
		return nil, fmt.Errorf("read a large record: %w", err)
	}
	s.recent.Store(&spilled{name, data})
	time.AfterFunc(10*time.Second, func() {
		if recent := s.recent.Load(); recent != nil && recent.name == name {
			s.recent.CompareAndSwap(recent, nil)
		}
	})
	return data, nil
}

// Sweep deletes the objects that no message has referred to for a grace period,
// which lets a worker finish with a record that was replaced while it read it.
func (s *Streams) Sweep(ctx context.Context, grace time.Duration) error {
	objects, err := s.spill.bucket.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, object := range objects {
		if time.Since(object.ModTime) < grace {
			continue
		}
		unused, err := s.isUnused(ctx, object.Name, grace)
		if unused {
			err = s.spill.bucket.Delete(ctx, object.Name)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// isUnused looks at the newest message on the subject that an object was made for.
func (s *Streams) isUnused(ctx context.Context, object string, grace time.Duration) (bool, error) {
	name, rest, _ := strings.Cut(object, "/")
	subject, _, _ := strings.Cut(rest, "/")
	stream, err := s.js.Stream(ctx, name)
	if generation, isLog := strings.CutPrefix(name, logStreamPrefix); isLog && errors.Is(err, jetstream.ErrStreamNotFound) {
		// A server says the same of a stream that it has yet to open, so the catalog has to agree.
		catalog, err := s.Catalog(ctx, nil)
		return err == nil && !catalog.Has(generation), err
	}
	if err != nil {
		return false, err
	}
	owner, err := last(ctx, stream, subject)
	if err != nil {
		return false, err
	}
	return owner == nil || owner.Header.Get(spillHeader) != object && time.Since(owner.Time) >= grace, nil
}
