// Package streams is everything that braid keeps in JetStream: the inbox of
// writes, each collection's record log, the catalog and the failed writes.
// Reads go to a stream's leader, so a worker always sees what has been committed.
package streams

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format is the version of everything in this package's streams.
const Format = 1

// DefaultBacklog is how many puts, and how many deletes, may wait for one collection.
const DefaultBacklog = 1_000_000

// Config holds the settings that streams are created with.
type Config struct {
	// Replicas is the number of servers that hold each stream. Zero keeps what
	// the streams have, which starts as one.
	Replicas int
	// Backlog is the number of waiting writes past which a collection's new ones
	// are refused. Zero keeps what the inbox has, which starts as DefaultBacklog.
	Backlog int
}

// Streams is a connection to braid's streams. It is safe for concurrent use.
type Streams struct {
	Inbox    *Inbox
	Failures *Failures

	js       jetstream.JetStream
	replicas int
	catalog  jetstream.Stream
	spill    *spill
}

// Open connects to the streams, and creates those that are missing.
func Open(ctx context.Context, nc *nats.Conn, config Config) (*Streams, error) {
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	s := &Streams{js: js, replicas: config.Replicas}
	if err := s.open(ctx, config); err != nil {
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			err = fmt.Errorf("%w; does the NATS server run with JetStream (nats-server -js)?", err)
		}
		return nil, fmt.Errorf("open streams: %w", err)
	}
	return s, nil
}

func (s *Streams) open(ctx context.Context, config Config) (err error) {
	if s.catalog, err = s.ensure(ctx, catalogConfig()); err != nil {
		return err
	}
	s.replicas = s.catalog.CachedInfo().Config.Replicas
	if s.spill, err = s.openSpill(ctx); err != nil {
		return err
	}
	failed, err := s.ensure(ctx, failuresConfig())
	if err != nil {
		return err
	}
	s.Failures = &Failures{js: s.js, stream: failed, spill: s.spill}
	s.Inbox = &Inbox{streams: s, backlog: config.Backlog}
	return s.Inbox.open(ctx)
}

// secretPrefix returns the start of a new stream's subjects. The server sends its
// acknowledgements to whatever reply subject a client names, with no check of the client's
// rights, so a client could overwrite an entry of any stream whose subjects it could guess.
func secretPrefix(name string) string { return "_BRAID." + name + "." + rand.Text() + "." }

func prefixOf(stream jetstream.Stream) string {
	return strings.TrimSuffix(stream.CachedInfo().Config.Subjects[0], ">")
}

const formatKey = "braid.format"

// ensure returns a stream, which it creates if need be. It leaves one of another format untouched.
func (s *Streams) ensure(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := s.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		metadata := map[string]string{formatKey: strconv.Itoa(Format)}
		maps.Copy(metadata, config.Metadata)
		config.Metadata, config.Replicas = metadata, cmp.Or(s.replicas, 1)
		if stream, err = s.js.CreateStream(ctx, config); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = s.js.Stream(ctx, config.Name) // another worker was first
		}
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", config.Name, err)
	}
	return s.adopt(ctx, stream)
}

// adopt checks an existing stream's format, and gives it the configured number of replicas.
func (s *Streams) adopt(ctx context.Context, stream jetstream.Stream) (jetstream.Stream, error) {
	config := stream.CachedInfo().Config
	if format := config.Metadata[formatKey]; format != strconv.Itoa(Format) {
		return nil, fmt.Errorf("%w: stream %s has format %q, and this braid reads format %d", ErrFormat, config.Name, format, Format)
	}
	if s.replicas <= config.Replicas {
		return stream, nil
	}
	config.Replicas = s.replicas
	return s.js.UpdateStream(ctx, config)
}

// IsPassing reports whether an error in opening streams is one that a NATS cluster gives while it forms, elects
// a leader or makes a stream for another worker. For that moment the stream's name is in use, yet it is not found.
func IsPassing(err error) bool {
	const noSuitablePeers, clusterUnavailable, streamOffline = 10005, 10008, 10118
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return slices.Contains([]jetstream.ErrorCode{
			noSuitablePeers, clusterUnavailable, streamOffline, jetstream.JSErrCodeStreamNotFound, jetstream.JSErrCodeStreamNameInUse,
		}, refusal.ErrorCode)
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) ||
		errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse)
}

// ErrFormat marks data that another version of braid wrote.
var ErrFormat = errors.New("unknown data format")
