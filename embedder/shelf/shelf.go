// Package shelf finds the embedder that a name stands for, local or remote, and keeps it loaded.
package shelf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/embedder/remote"
)

// A Shelf is an [embedder.Source] that loads each collection's own model when it is first needed.
type Shelf struct {
	config  local.Config
	servers map[string]remote.Server

	loading  sync.Mutex // one download at a time; models that are loaded do not wait for it
	fallback *embedder.Model
	models   sync.Map // embedder.Identity to *embedder.Model
}

// New returns a Shelf whose default is config's model. Besides a local one that may be "none", "supplied:"
// and a number of dimensions, or a remote one, for which servers has its provider's.
func New(config local.Config, servers map[string]remote.Server) *Shelf {
	return &Shelf{config: config, servers: servers}
}

// Default implements [embedder.Source].
func (s *Shelf) Default(ctx context.Context) (*embedder.Model, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if s.fallback == nil {
		model, err := s.load(ctx, s.config, embedder.Identity{})
		if err != nil {
			return nil, err
		}
		s.fallback = model
	}
	return s.fallback, nil
}

// DefaultName implements [embedder.Source].
func (s *Shelf) DefaultName() string {
	if remote.Provider(s.config.Model) != "" {
		return s.config.Model
	}
	name, _ := local.Locate(s.config.Model)
	return name
}

// For implements [embedder.Source].
func (s *Shelf) For(ctx context.Context, id embedder.Identity) (*embedder.Model, error) {
	if model := s.loaded(id); model != nil {
		return model, nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	if model := s.loaded(id); model != nil {
		return model, nil
	}
	config := s.config
	config.Model, config.Precision = id.Name, id.Precision
	config.QueryPrefix, config.DocumentPrefix = &id.QueryPrefix, &id.DocumentPrefix
	if id.Revision != "" && !filepath.IsAbs(id.Name) && remote.Provider(id.Name) == "" {
		config.Model += "@" + id.Revision
	}
	model, err := s.load(ctx, config, id)
	if err != nil {
		return nil, err
	}
	return model.For(ctx, id) // a folder may hold other weights by now
}

func (s *Shelf) loaded(id embedder.Identity) *embedder.Model {
	found, _ := s.models.Load(id)
	model, _ := found.(*embedder.Model)
	return model
}

func (s *Shelf) load(ctx context.Context, config local.Config, known embedder.Identity) (*embedder.Model, error) {
	model, err := s.open(ctx, config, known)
	if err != nil {
		return nil, err
	}
	if twin, loaded := s.models.LoadOrStore(model.Identity(), model); loaded {
		return twin.(*embedder.Model), model.Close()
	}
	return model, nil
}

// open opens config's model. If its identity is known, a remote one needs no call to its server.
func (s *Shelf) open(ctx context.Context, config local.Config, known embedder.Identity) (*embedder.Model, error) {
	if provider := remote.Provider(config.Model); provider != "" {
		query, document := embedder.CustomaryPrefixes(config.Model)
		known.Name, known.QueryPrefix, known.DocumentPrefix = config.Model, *cmp.Or(config.QueryPrefix, &query), *cmp.Or(config.DocumentPrefix, &document)
		return remote.Open(ctx, s.servers[provider], known)
	}
	if config.Model == embedder.NoneName {
		return embedder.None(), nil
	}
	size, supplied := strings.CutPrefix(config.Model, embedder.SuppliedPrefix)
	if !supplied {
		return local.Open(ctx, config)
	}
	dimensions, err := strconv.Atoi(size)
	if err != nil || dimensions < 1 || dimensions > api.MaxDimensions {
		return nil, fmt.Errorf("embedder %q: expected 1 to %d dimensions, as in supplied:1536", config.Model, api.MaxDimensions)
	}
	return embedder.Supplied(dimensions), nil
}

// Close frees every model.
func (s *Shelf) Close() error {
	var errs []error
	for _, model := range s.models.Range {
		errs = append(errs, model.(*embedder.Model).Close())
	}
	return errors.Join(errs...)
}
