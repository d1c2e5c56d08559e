package streams

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
)

// WatchInterval is how soon a worker learns of a change to the catalog.
const WatchInterval = 250 * time.Millisecond

// A Catalog is all that the catalog holds at one moment.
type Catalog struct {
	Collections []Collection
	// Migrating holds, by name, the entries of those that have a standby.
	Migrating map[string]Generations
	// Required holds, by collection name, the fields that every read must filter on.
	Required map[string][]string
	// Defaults holds, by collection name, the settings of queries that name none.
	Defaults map[string]api.Defaults
	// Experiments holds each collection's latest, by its name.
	Experiments map[string]api.Experiment
	// Feeds holds the name of each generation's feed.
	Feeds map[string]string

	generations map[string]bool
	stamp       [2]uint64
}

// All returns every generation, the standbys last.
func (c *Catalog) All() []Collection {
	all := slices.Clone(c.Collections)
	for _, g := range c.Migrating {
		all = append(all, *g.Standby)
	}
	return all
}

// Has reports whether a generation is in use or on standby.
func (c *Catalog) Has(generation string) bool {
	return c.generations[generation]
}

// Find returns the collection with a name.
func (c *Catalog) Find(name string) (Collection, bool) {
	at, found := slices.BinarySearchFunc(c.Collections, name, func(c Collection, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return Collection{}, false
	}
	return c.Collections[at], true
}

// Catalog reads the catalog. If nothing has changed since known, which may be nil, it returns that.
func (s *Streams) Catalog(ctx context.Context, known *Catalog) (*Catalog, error) {
	info, err := s.catalog.Info(ctx)
	if err != nil {
		return nil, fmt.Errorf("read catalog: %w", err)
	}
	c := &Catalog{
		Migrating: map[string]Generations{}, Required: map[string][]string{}, Defaults: map[string]api.Defaults{}, Experiments: map[string]api.Experiment{}, Feeds: map[string]string{},
	}
	c.stamp = [2]uint64{info.State.LastSeq, info.State.Msgs}
	if known != nil && known.stamp == c.stamp {
		return known, nil
	}
	for msg, err := range scan(ctx, s.catalog, ">", 0) {
		if err == nil {
			err = c.add(strings.TrimPrefix(msg.Subject, prefixOf(s.catalog)), msg.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("read catalog: %w", err)
		}
	}
	slices.SortFunc(c.Collections, func(a, b Collection) int { return strings.Compare(a.Name, b.Name) })
	c.generations = map[string]bool{}
	for _, collection := range c.All() {
		c.generations[collection.Generation] = true
	}
	return c, nil
}

func (c *Catalog) add(subject string, data []byte) (err error) {
	split := strings.LastIndexByte(subject, '.') + 1
	switch name := subject[split:]; subject[:split] {
	case collectionEntry:
		var g Generations
		err = json.Unmarshal(data, &g)
		if c.Collections = append(c.Collections, g.Collection); g.Standby != nil {
			c.Migrating[name] = g
		}
	case requiredEntry:
		c.Required[name], err = decode[[]string](data)
	case defaultsEntry:
		c.Defaults[name], err = decode[api.Defaults](data)
	case experimentEntry:
		c.Experiments[name], err = decode[api.Experiment](data)
	case feedEntry:
		c.Feeds[name] = string(data)
	}
	return err
}

func decode[T any](data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}
