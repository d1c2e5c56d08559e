package streams

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

// What a new journal keeps. Past either limit the oldest entries go.
const (
	DefaultRetention    = 7 * 24 * time.Hour
	DefaultJournalBytes = 512 << 20
)

const (
	journalStream               = "BRAID_JOURNAL"
	queriesEntry, feedbackEntry = ".queries", ".feedback"
)

// ErrNoJournal says that no worker has ever logged a query.
var ErrNoJournal = api.Errorf(api.NotFound, "no query has been logged; braid serve logs them unless its --query-log is 0")

// A Journal holds the queries that were answered and the feedback on them. Each message is one or more lines of JSON.
type Journal struct {
	js     jetstream.JetStream
	stream jetstream.Stream
}

// OpenJournal returns the journal, which it creates if need be. A limit of zero keeps what the journal has.
func (s *Streams) OpenJournal(ctx context.Context, retention time.Duration, size int64) (*Journal, error) {
	const unused = 100 * time.Millisecond // a window for duplicates must not exceed the retention
	stream, err := s.ensure(ctx, jetstream.StreamConfig{
		Name: journalStream, Subjects: []string{secretPrefix("journal") + ">"},
		MaxAge: cmp.Or(retention, DefaultRetention), MaxBytes: cmp.Or(size, DefaultJournalBytes), Duplicates: unused,
	})
	if err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	if retention, size = cmp.Or(retention, config.MaxAge), cmp.Or(size, config.MaxBytes); retention != config.MaxAge || size != config.MaxBytes {
		config.MaxAge, config.MaxBytes = retention, size
		stream, err = s.js.UpdateStream(ctx, config)
	}
	return &Journal{s.js, stream}, err
}

// Journal returns the journal as it is. The error is [ErrNoJournal] if there is none.
func (s *Streams) Journal(ctx context.Context) (*Journal, error) {
	stream, err := s.js.Stream(ctx, journalStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, ErrNoJournal
	}
	if err == nil {
		stream, err = s.adopt(ctx, stream)
	}
	return &Journal{s.js, stream}, err
}

func (j *Journal) subject(collection, kind string) string {
	return prefixOf(j.stream) + collection + kind
}

// AddQueries stores lines that each hold an [api.LoggedQuery].
func (j *Journal) AddQueries(ctx context.Context, collection string, lines []byte) error {
	_, err := j.js.Publish(ctx, j.subject(collection, queriesEntry), lines)
	return err
}

// AddFeedback stores feedback.
func (j *Journal) AddFeedback(ctx context.Context, collection string, f api.Feedback) error {
	line, err := json.Marshal(f)
	if err == nil {
		_, err = j.js.Publish(ctx, j.subject(collection, feedbackEntry), line)
	}
	return err
}

// Queries yields a collection's logged queries, oldest first, and ends at the first error.
func (j *Journal) Queries(ctx context.Context, collection string) iter.Seq2[api.LoggedQuery, error] {
	return entries[api.LoggedQuery](ctx, j.stream, j.subject(collection, queriesEntry), 0)
}

// Feedback yields a collection's feedback, oldest first, and ends at the first error.
func (j *Journal) Feedback(ctx context.Context, collection string) iter.Seq2[api.Feedback, error] {
	return entries[api.Feedback](ctx, j.stream, j.subject(collection, feedbackEntry), 0)
}

// Recent returns up to n wanted queries from among a collection's latest few thousand, newest first.
func (j *Journal) Recent(ctx context.Context, collection string, n int, wanted func(api.LoggedQuery) bool) ([]api.LoggedQuery, error) {
	const mostRead = 5000
	subject := j.subject(collection, queriesEntry)
	newest, err := last(ctx, j.stream, subject)
	if newest == nil {
		return nil, err
	}
	// A stream reads only forwards, so each attempt starts further back.
	for back := uint64(1); ; back *= 4 {
		var found []api.LoggedQuery
		read := 0
		for q, err := range entries[api.LoggedQuery](ctx, j.stream, subject, newest.Sequence-min(back, newest.Sequence)) {
			if read++; err != nil {
				return nil, err
			}
			if wanted(q) {
				found = append(found[max(len(found)-n+1, 0):], q)
			}
		}
		if len(found) == n || read >= mostRead || back >= newest.Sequence {
			slices.Reverse(found)
			return found, nil
		}
	}
}

// Purge forgets a collection's queries and feedback.
func (j *Journal) Purge(ctx context.Context, collection string) error {
	return j.stream.Purge(ctx, jetstream.WithPurgeSubject(j.subject(collection, ".*")))
}

// entries ends at the message that was the last when it began, however busy the workers are.
func entries[T any](ctx context.Context, stream jetstream.Stream, subject string, after uint64) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		end, err := last(ctx, stream, subject)
		if err != nil {
			yield(none, err)
		}
		if end == nil {
			return
		}
		for msg, err := range scan(ctx, stream, subject, after) {
			if err != nil {
				yield(none, err)
				return
			}
			for line := range bytes.Lines(msg.Data) {
				var entry T
				if err := json.Unmarshal(line, &entry); !yield(entry, err) || err != nil {
					return
				}
			}
			if msg.Sequence >= end.Sequence {
				return
			}
		}
	}
}
