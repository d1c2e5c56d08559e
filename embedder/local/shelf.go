package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
)

// A Shelf is an [embedder.Source] that loads each collection's own model when it is first needed.
type Shelf struct {
	config Config

	loading  sync.Mutex // one download at a time; models that are loaded do not wait for it
	fallback *embedder.Model
	models   sync.Map // embedder.Identity to *embedder.Model
}

// NewShelf returns a Shelf whose default is config's model. Besides real models
// that may be "none", or "supplied:" and a number of dimensions.
func NewShelf(config Config) *Shelf { return &Shelf{config: config} }

// Default implements [embedder.Source].
func (s *Shelf) Default(ctx context.Context) (*embedder.Model, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if s.fallback == nil {
		model, err := s.load(ctx, s.config)
		if err != nil {
			return nil, err
		}
		s.fallback = model
	}
	return s.fallback, nil
}

// DefaultName implements [embedder.Source].
func (s *Shelf) DefaultName() string {
	name, _ := locate(s.config.Model)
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
	if id.Revision != "" && !filepath.IsAbs(id.Name) {
		config.Model += "@" + id.Revision
	}
	model, err := s.load(ctx, config)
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

func (s *Shelf) load(ctx context.Context, config Config) (*embedder.Model, error) {
	model, err := openAny(ctx, config)
	if err != nil {
		return nil, err
	}
	if twin, loaded := s.models.LoadOrStore(model.Identity(), model); loaded {
		return twin.(*embedder.Model), model.Close()
	}
	return model, nil
}

func openAny(ctx context.Context, config Config) (*embedder.Model, error) {
	if config.Model == embedder.NoneName {
		return embedder.None(), nil
	}
	size, supplied := strings.CutPrefix(config.Model, embedder.SuppliedPrefix)
	if !supplied {
		return Open(ctx, config)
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
