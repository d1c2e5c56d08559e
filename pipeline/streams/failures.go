package streams

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

const failureHeader = "Braid-Failure"

func failuresConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "BRAID_FAILED", Subjects: []string{secretPrefix("failed") + ">"}, MaxMsgsPerSubject: 1}
}

// Failures holds the writes that were given up, with their bodies, until a later write to the same document commits.
type Failures struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	spill  *spill
}

// A Failure is a write that was given up. Its Write has no Body until [Failures.Body] reads it.
type Failure struct {
	Write  Write     `json:"write"`
	ID     string    `json:"id"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`

	msg *jetstream.RawStreamMsg
}

// Report returns the failure as clients see it.
func (f *Failure) Report() *api.Failure {
	w := f.Write
	return &api.Failure{Sequence: w.Place.Sequence, Operation: w.Operation, ID: f.ID, Reason: f.Reason, Time: f.Time, Object: w.Object}
}

// Cursor returns the failure's place in the list.
func (f *Failure) Cursor() uint64 { return f.msg.Sequence }

func (fs *Failures) subject(collection, document, order string) string {
	return prefixOf(fs.stream) + token(collection) + "." + document + "." + order
}

// Add stores a failure and announces it. Adding the same write again replaces it.
func (fs *Failures) Add(ctx context.Context, w Write, id string, reason error) error {
	// Clipped, because a stream refuses headers past 64 KiB and the write would never leave the inbox.
	clip := func(text string) string {
		return strings.ToValidUTF8(text[:min(len(text), 2*api.MaxIDBytes)], "\uFFFD")
	}
	w.HeaderID, w.ContentType, w.Object = clip(w.HeaderID), clip(w.ContentType), clip(w.Object)
	f := Failure{Write: w, ID: clip(id), Reason: clip(reason.Error()), Time: time.Now().UTC()}
	description, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	msg := &nats.Msg{
		Subject: fs.subject(w.Collection, token(id), w.Place.String()),
		Header:  nats.Header{failureHeader: {string(description)}},
		Data:    w.Body,
	}
	if err := fs.spill.wrap(ctx, failuresConfig().Name, msg); err != nil {
		return err
	}
	if _, err := fs.js.PublishMsg(ctx, msg); err != nil {
		return fmt.Errorf("store a failure: %w", err)
	}
	event, err := json.Marshal(f.Report())
	if err != nil {
		return err
	}
	return fs.js.Conn().Publish(api.Subject(w.Collection, api.OpFailed), event)
}

// Count returns how many of a collection's writes have failed.
func (fs *Failures) Count(ctx context.Context, collection string) (int, error) {
	return total(ctx, fs.stream, fs.subject(collection, "*", "*"))
}

// All yields a collection's failures after a cursor, oldest first. The empty name stands for all collections.
func (fs *Failures) All(ctx context.Context, collection string, cursor uint64) iter.Seq2[*Failure, error] {
	if collection == "" {
		return fs.scan(ctx, ">", cursor)
	}
	return fs.scan(ctx, fs.subject(collection, "*", "*"), cursor)
}

// OfDocument yields the failed writes to one document.
func (fs *Failures) OfDocument(ctx context.Context, collection, id string) iter.Seq2[*Failure, error] {
	return fs.scan(ctx, fs.subject(collection, token(id), "*"), 0)
}

// OfWrite returns the failure of one write, or nil.
func (fs *Failures) OfWrite(ctx context.Context, collection string, place Order) (*Failure, error) {
	for f, err := range fs.scan(ctx, fs.subject(collection, "*", place.String()), 0) {
		return f, err
	}
	return nil, nil
}

func (fs *Failures) scan(ctx context.Context, subject string, after uint64) iter.Seq2[*Failure, error] {
	return func(yield func(*Failure, error) bool) {
		for msg, err := range scan(ctx, fs.stream, subject, after) {
			f := &Failure{msg: msg}
			if err == nil {
				err = json.Unmarshal([]byte(msg.Header.Get(failureHeader)), f)
			}
			if !yield(f, err) {
				return
			}
		}
	}
}

// Body returns the body that a failed write came with.
func (fs *Failures) Body(ctx context.Context, f *Failure) ([]byte, error) {
	return fs.spill.unwrap(ctx, f.msg.Header, f.msg.Data)
}

// Remove forgets a failure.
func (fs *Failures) Remove(ctx context.Context, f *Failure) error {
	err := fs.stream.DeleteMsg(ctx, f.msg.Sequence)
	if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
		if still, readErr := nilIfMissing(fs.stream.GetMsg(ctx, f.msg.Sequence)); still == nil {
			return readErr // another worker removed it
		}
	}
	return err
}
