package streams

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
)

const (
	collectionSubject = "_BRAID.catalog.collection."
	epochSubject      = "_BRAID.catalog.epoch"
)

func catalogConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "BRAID_CATALOG", Subjects: []string{"_BRAID.catalog.>"}, MaxMsgsPerSubject: 1}
}

// A Collection is an entry of the catalog.
type Collection struct {
	Name string `json:"name"`
	// Generation names the collection's log and indexes. A collection that is
	// dropped and made again has another, so nothing of the old one is taken for the new.
	Generation string            `json:"generation"`
	Model      embedder.Identity `json:"model"`
	Chunking   chunker.Config    `json:"chunking"`
}

// Settings describes the collection to clients.
func (c Collection) Settings() api.Settings {
	m := c.Model
	return api.Settings{
		Embedder: m.Name, Revision: m.Revision, Precision: m.Precision, Dimensions: m.Dimensions,
		QueryPrefix: m.QueryPrefix, DocumentPrefix: m.DocumentPrefix, ChunkSize: c.Chunking.Size, ChunkOverlap: c.Chunking.Overlap,
	}
}

// Collection looks a collection up. The error is [api.NotFound] if there is none.
func (s *Streams) Collection(ctx context.Context, name string) (Collection, error) {
	var c Collection
	if err := api.ValidateCollection(name); err != nil {
		return c, err
	}
	msg, err := last(ctx, s.catalog, collectionSubject+name)
	switch {
	case err != nil:
		return c, fmt.Errorf("read catalog: %w", err)
	case msg == nil:
		return c, api.Errorf(api.NotFound, "collection %q does not exist; its first put creates it", name)
	}
	err = json.Unmarshal(msg.Data, &c)
	return c, err
}

// Collections returns every collection.
func (s *Streams) Collections(ctx context.Context) ([]Collection, error) {
	var all []Collection
	for msg, err := range scan(ctx, s.catalog, collectionSubject+"*", 0) {
		var c Collection
		if err == nil {
			err = json.Unmarshal(msg.Data, &c)
		}
		if err != nil {
			return nil, fmt.Errorf("read catalog: %w", err)
		}
		all = append(all, c)
	}
	return all, nil
}

// Create starts a generation of a collection. If another worker was first, it returns that one's.
func (s *Streams) Create(ctx context.Context, c Collection) (Collection, error) {
	existing, err := total(ctx, s.catalog, collectionSubject+"*")
	if err != nil {
		return c, err
	}
	if existing >= api.MaxCollections {
		if made, err := s.Collection(ctx, c.Name); api.CodeOf(err) != api.NotFound {
			return made, err
		}
		return c, api.BadRequestf("collection %q would be one more than the limit of %d", c.Name, api.MaxCollections)
	}
	// The log comes first, so a collection in the catalog always has one.
	c.Generation = nuid.Next()
	if _, err := s.ensure(ctx, logConfig(c)); err != nil {
		return c, err
	}
	data, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	err = swap(ctx, s.js, &nats.Msg{Subject: collectionSubject + c.Name, Data: data}, 0)
	if !errors.Is(err, ErrConflict) {
		return c, err
	}
	made, err := s.Collection(ctx, c.Name)
	if err == nil && made.Generation != c.Generation {
		err = s.js.DeleteStream(ctx, logConfig(c).Name)
	}
	return made, err
}

// raiseEpoch returns an epoch above every one that has been handed out.
func (s *Streams) raiseEpoch(ctx context.Context) (uint64, error) {
	for {
		var epoch, sequence uint64
		msg, err := last(ctx, s.catalog, epochSubject)
		if msg != nil {
			sequence = msg.Sequence
			epoch, err = strconv.ParseUint(string(msg.Data), 10, 64)
		}
		if err != nil {
			return 0, err
		}
		epoch++
		err = swap(ctx, s.js, &nats.Msg{Subject: epochSubject, Data: strconv.AppendUint(nil, epoch, 10)}, sequence)
		if !errors.Is(err, ErrConflict) {
			return epoch, err
		}
	}
}
