package embedder

import (
	"context"
	"fmt"
	"math"
	"strings"
)

// Names of the models that are not models.
const (
	NoneName       = "none"
	SuppliedPrefix = "supplied:" // then the number of dimensions
)

// An Identity is everything that shapes a model's vectors. Vectors may be
// compared only if their identities are equal.
type Identity struct {
	Name string `json:"name"`
	// Revision is a commit on the Hub, or a digest of the files in a folder.
	Revision       string `json:"revision,omitempty"`
	Precision      string `json:"precision,omitempty"`
	Pooling        string `json:"pooling,omitempty"`
	QueryPrefix    string `json:"query_prefix,omitempty"`
	DocumentPrefix string `json:"document_prefix,omitempty"`
	// Dimensions is zero for a keyword-only collection.
	Dimensions int `json:"dimensions"`
}

func (id Identity) String() string {
	if id.Dimensions == 0 || strings.HasPrefix(id.Name, SuppliedPrefix) {
		return id.Name
	}
	details := []string{fmt.Sprintf("%d dimensions", id.Dimensions)}
	for _, detail := range [][2]string{
		{"%s", id.Precision},
		{"%s pooling", id.Pooling},
		{"revision %.8s", id.Revision},
		{"query prefix %q", id.QueryPrefix},
		{"document prefix %q", id.DocumentPrefix},
	} {
		if detail[1] != "" {
			details = append(details, fmt.Sprintf(detail[0], detail[1]))
		}
	}
	return fmt.Sprintf("%s (%s)", id.Name, strings.Join(details, ", "))
}

// Unit returns a copy of vector scaled to length 1. Its error completes a sentence about the vector.
func (id Identity) Unit(vector []float32) ([]float32, error) {
	if id.Dimensions == 0 {
		return nil, errKeywordOnly
	}
	if len(vector) != id.Dimensions {
		return nil, fmt.Errorf("has %d dimensions, but this collection's vectors have %d", len(vector), id.Dimensions)
	}
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := math.Sqrt(squares)
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return nil, errNoDirection
	}
	unit := make([]float32, len(vector))
	for i, x := range vector {
		unit[i] = float32(float64(x) / length)
	}
	return unit, nil
}

// A Source gives workers the model of each collection. A [Model] is the Source of itself alone.
type Source interface {
	// Default returns the model for new collections.
	Default(ctx context.Context) (*Model, error)
	// DefaultName returns that model's name, without loading it.
	DefaultName() string
	// For returns the model with exactly this identity.
	For(ctx context.Context, id Identity) (*Model, error)
}

// A MismatchError says that a collection's vectors come from another model than the one at hand.
type MismatchError struct {
	Stored, Configured Identity
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("it was built with %s, but the embedder is %s; use the same embedder, another collection, or braid migrate",
		e.Stored, e.Configured)
}

// Default implements [Source].
func (m *Model) Default(context.Context) (*Model, error) { return m, nil }

// DefaultName implements [Source].
func (m *Model) DefaultName() string { return m.identity.Name }

// For implements [Source]. A collection that needs no model suits any worker.
func (m *Model) For(_ context.Context, id Identity) (*Model, error) {
	switch {
	case id == m.identity:
		return m, nil
	case id.NeedsNoModel():
		return New(id, nil), nil
	}
	return nil, &MismatchError{Stored: id, Configured: m.identity}
}

// NeedsNoModel reports whether the collection is keyword-only or takes supplied vectors.
func (id Identity) NeedsNoModel() bool {
	return id.Name == NoneName || strings.HasPrefix(id.Name, SuppliedPrefix)
}
