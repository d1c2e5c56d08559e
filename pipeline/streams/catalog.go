package streams

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/retriever/analyzer"
)

// The kinds of entry in the catalog, as the part of a subject before the entry's name.
const (
	collectionEntry = "collection."
	requiredEntry   = "required."
	defaultsEntry   = "defaults."
	experimentEntry = "experiment."
	feedEntry       = "feed."
	epochEntry      = "epoch"
)

func catalogConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "BRAID_CATALOG", Subjects: []string{secretPrefix("catalog") + ">"}, MaxMsgsPerSubject: 1}
}

func (s *Streams) subject(kind, name string) string { return prefixOf(s.catalog) + kind + name }

// A Collection is an entry of the catalog.
type Collection struct {
	Name string `json:"name"`
	// Generation names the collection's log and indexes. A collection that is
	// dropped and made again has another, so nothing of the old one is taken for the new.
	Generation string            `json:"generation"`
	Model      embedder.Identity `json:"model"`
	Chunking   chunker.Config    `json:"chunking"`
	// Language is that of the keyword side. Empty is [analyzer.DefaultLanguage].
	Language string `json:"language,omitempty"`
}

// Settings describes the collection to clients.
func (c Collection) Settings() api.Settings {
	m := c.Model
	return api.Settings{
		Embedder: m.Name, Revision: m.Revision, Precision: m.Precision, Dimensions: m.Dimensions,
		QueryPrefix: m.QueryPrefix, DocumentPrefix: m.DocumentPrefix, ChunkSize: c.Chunking.Size, ChunkOverlap: c.Chunking.Overlap,
		Language: cmp.Or(c.Language, analyzer.DefaultLanguage),
	}
}

// Collection looks a collection up. The error is [api.NotFound] if there is none.
func (s *Streams) Collection(ctx context.Context, name string) (Collection, error) {
	g, err := s.Generations(ctx, name)
	return g.Collection, err
}

// Create starts a generation of a collection. If another worker was first, it returns that one's.
func (s *Streams) Create(ctx context.Context, c Collection) (Collection, error) {
	log, err := s.Prepare(ctx, c)
	if err == nil {
		return s.Announce(ctx, log)
	}
	if made, lookErr := s.Collection(ctx, c.Name); lookErr == nil {
		return made, nil
	}
	return c, err
}

// Prepare makes the log of a new generation, which no worker sees until [Streams.Announce].
func (s *Streams) Prepare(ctx context.Context, c Collection) (*Log, error) {
	existing, err := counts(ctx, s.catalog, s.subject(collectionEntry, "*"))
	if err != nil {
		return nil, err
	}
	if len(existing) >= api.MaxCollections && existing[s.subject(collectionEntry, c.Name)] == 0 {
		return nil, api.BadRequestf("collection %q would be one more than the limit of %d", c.Name, api.MaxCollections)
	}
	c.Generation = rand.Text() // a secret, like those of [secretPrefix]
	stream, err := s.ensure(ctx, logConfig(c))
	if err != nil {
		return nil, err
	}
	return s.newLog(c, stream), nil
}

// Announce enters a prepared generation in the catalog. If the name is taken, it discards it and returns the other.
func (s *Streams) Announce(ctx context.Context, log *Log) (Collection, error) {
	c := log.Collection
	data, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	if err = swap(ctx, s.js, &nats.Msg{Subject: s.subject(collectionEntry, c.Name), Data: data}, 0); !errors.Is(err, ErrConflict) {
		return c, err
	}
	made, err := s.Collection(ctx, c.Name)
	if err == nil && made.Generation != c.Generation {
		err = s.Discard(ctx, c)
	}
	return made, err
}

// Discard deletes a generation's log.
func (s *Streams) Discard(ctx context.Context, c Collection) error {
	if err := s.js.DeleteStream(ctx, logConfig(c).Name); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return nil
}

// Drop deletes a collection with its waiting and failed writes and its logged queries. Its required
// filter stays, so that a collection made again under the name is not left open.
func (s *Streams) Drop(ctx context.Context, name string) error {
	c, err := s.Generations(ctx, name)
	if c.Standby != nil {
		err = s.Discard(ctx, *c.Standby)
	}
	if err != nil {
		return err
	}
	purge := func(stream jetstream.Stream, subject string) error {
		return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	}
	// The catalog's entry goes last, so a drop that was cut short can be repeated.
	err = errors.Join(purge(s.Inbox.stream(), api.Subject(name, "*")), s.Discard(ctx, c.Collection), purge(s.Failures.stream, s.Failures.subject(name, "*", "*")))
	err = errors.Join(err, purge(s.catalog, s.subject(defaultsEntry, name)), purge(s.catalog, s.subject(experimentEntry, name)))
	if journal, lookErr := s.Journal(ctx); lookErr == nil {
		err = errors.Join(err, journal.Purge(ctx, name))
	}
	if uploads, lookErr := s.js.Stream(ctx, "OBJ_"+api.UploadBucket(name)); lookErr == nil {
		err = errors.Join(err, uploads.Purge(ctx))
	}
	if err != nil {
		return err
	}
	return purge(s.catalog, s.subject(collectionEntry, name))
}

// Require sets the fields that every read of a collection must filter on. The
// collection need not exist.
func (s *Streams) Require(ctx context.Context, name string, fields []string) error {
	return s.set(ctx, requiredEntry, name, fields)
}

// SetDefaults sets what a collection's queries get for the settings that they leave out.
func (s *Streams) SetDefaults(ctx context.Context, name string, defaults api.Defaults) error {
	if err := defaults.Validate(); err != nil {
		return err
	}
	return s.set(ctx, defaultsEntry, name, defaults)
}

// SetExperiment replaces a collection's experiment.
func (s *Streams) SetExperiment(ctx context.Context, name string, experiment api.Experiment) error {
	if err := experiment.Validate(); err != nil {
		return err
	}
	return s.set(ctx, experimentEntry, name, experiment)
}

func (s *Streams) set(ctx context.Context, kind, name string, value any) error {
	data, err := json.Marshal(value)
	if err = cmp.Or(api.ValidateCollection(name), err); err != nil {
		return err
	}
	_, err = s.js.Publish(ctx, s.subject(kind, name), data)
	return err
}

// raiseEpoch returns an epoch above every one that has been handed out.
func (s *Streams) raiseEpoch(ctx context.Context) (int64, error) {
	for {
		var epoch int64
		var sequence uint64
		msg, err := last(ctx, s.catalog, s.subject(epochEntry, ""))
		if msg != nil {
			sequence = msg.Sequence
			epoch, err = strconv.ParseInt(string(msg.Data), 10, 64)
		}
		if err != nil {
			return 0, err
		}
		epoch++
		err = swap(ctx, s.js, &nats.Msg{Subject: s.subject(epochEntry, ""), Data: strconv.AppendInt(nil, epoch, 10)}, sequence)
		if !errors.Is(err, ErrConflict) {
			return epoch, err
		}
	}
}
