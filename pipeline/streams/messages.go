package streams

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"iter"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrConflict says that a compare-and-set lost to another write.
var ErrConflict = errors.New("another write came first")

// swap publishes a message if the last one on its subject has the given sequence, which is 0 for none.
func swap(ctx context.Context, js jetstream.JetStream, msg *nats.Msg, last uint64) error {
	_, err := swapped(ctx, js, msg, last)
	return err
}

// swapped is swap, and returns the message's own sequence.
func swapped(ctx context.Context, js jetstream.JetStream, msg *nats.Msg, last uint64) (uint64, error) {
	const wrongLastSequenceInCluster = 10164
	ack, err := js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(last))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		(refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == wrongLastSequenceInCluster) {
		err = ErrConflict
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// last returns the newest message that matches a subject, or nil.
func last(ctx context.Context, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	return nilIfMissing(stream.GetLastMsgForSubject(ctx, subject))
}

// next returns the first message after a sequence that matches a subject, or nil.
func next(ctx context.Context, stream jetstream.Stream, subject string, after uint64) (*jetstream.RawStreamMsg, error) {
	return nilIfMissing(stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject)))
}

func nilIfMissing(msg *jetstream.RawStreamMsg, err error) (*jetstream.RawStreamMsg, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return msg, err
}

// scan yields the messages after a sequence that match a subject, and ends at the first error.
func scan(ctx context.Context, stream jetstream.Stream, subject string, after uint64) iter.Seq2[*jetstream.RawStreamMsg, error] {
	return func(yield func(*jetstream.RawStreamMsg, error) bool) {
		for {
			msg, err := next(ctx, stream, subject, after)
			if msg == nil && err == nil || !yield(msg, err) || err != nil {
				return
			}
			after = msg.Sequence
		}
	}
}

// counts returns the number of messages on each subject that matches a filter.
func counts(ctx context.Context, stream jetstream.Stream, filter string) (map[string]uint64, error) {
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

func total(ctx context.Context, stream jetstream.Stream, filter string) (int, error) {
	subjects, err := counts(ctx, stream, filter)
	sum := 0
	for _, n := range subjects {
		sum += int(n)
	}
	return sum, err
}

// token turns any text into one token of a subject, so that no id can change a subject's shape.
func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}
