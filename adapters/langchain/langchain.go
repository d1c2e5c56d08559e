// Package langchain makes a collection a langchaingo retriever and vector store.
package langchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

// The keys that braid has in a document's metadata, since a [schema.Document] has no field for them.
const (
	// IDKey holds a result's document id. It also names a document that is added.
	IDKey = "braid_id"
	// HitKey holds a result's whole [api.Hit].
	HitKey = "braid_hit"
)

// A Store is a collection. Query holds the settings of its searches, and a filter that no option can widen.
type Store struct {
	Client *client.Client
	Query  api.Query
}

var (
	_ schema.Retriever         = Store{}
	_ vectorstores.VectorStore = Store{}
)

// GetRelevantDocuments implements [schema.Retriever].
func (s Store) GetRelevantDocuments(ctx context.Context, text string) ([]schema.Document, error) {
	s.Query.Text = text
	reply, err := s.Client.Query(ctx, s.Query)
	docs := make([]schema.Document, len(reply.Hits))
	for i, hit := range reply.Hits {
		metadata := map[string]any{}
		data, _ := hit.Metadata.MarshalJSON() // it came from JSON
		err = errors.Join(err, json.Unmarshal(data, &metadata))
		metadata[IDKey], metadata[HitKey] = hit.ID, hit
		docs[i] = schema.Document{PageContent: hit.Text, Metadata: metadata, Score: float32(hit.Score)}
	}
	return docs, err
}

// SimilaritySearch implements [vectorstores.VectorStore]. Filters is a filter as a map, and ScoreThreshold applies to the final score.
func (s Store) SimilaritySearch(ctx context.Context, text string, count int, options ...vectorstores.Option) ([]schema.Document, error) {
	o, err := read(options)
	if err == nil && o.Filters != nil {
		if !s.Query.Filter.IsZero() {
			o.Filters = map[string]any{"$and": []any{s.Query.Filter, o.Filters}}
		}
		s.Query.Filter, err = api.NewFilter(o.Filters)
	}
	if err != nil {
		return nil, err
	}
	if s.Query.Limit = &count; o.ScoreThreshold != 0 {
		s.Query.MinScore = new(float64(o.ScoreThreshold))
	}
	return s.GetRelevantDocuments(ctx, text)
}

// AddDocuments implements [vectorstores.VectorStore], and returns once they are searchable.
// One without an [IDKey] is named by its content, so adding it again makes no copy.
func (s Store) AddDocuments(ctx context.Context, docs []schema.Document, options ...vectorstores.Option) (ids []string, err error) {
	o, err := read(options)
	if err != nil {
		return nil, err
	}
	var converted []api.Document
	for _, doc := range docs {
		if o.Deduplicater != nil && o.Deduplicater(ctx, doc) {
			continue
		}
		d, err := convert(doc)
		if err != nil {
			return nil, err
		}
		converted, ids = append(converted, d), append(ids, d.ID)
	}
	var sequences []uint64
	_, sendErr := s.Client.PutAll(ctx, slices.Values(converted), func(_ string, sequence uint64, refusal error) {
		sequences, err = append(sequences, sequence), errors.Join(err, refusal)
	})
	if err = errors.Join(err, sendErr); err != nil {
		return nil, err
	}
	for _, sequence := range slices.Compact(sequences) {
		if err := s.Client.WaitFor(ctx, sequence); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func convert(doc schema.Document) (d api.Document, err error) {
	fields := maps.Clone(doc.Metadata)
	delete(fields, IDKey)
	delete(fields, HitKey)
	if d.Text = doc.PageContent; len(fields) > 0 {
		d.Metadata, err = api.NewMetadata(fields)
	}
	metadata, _ := d.Metadata.MarshalJSON() // it came from JSON
	if d.ID = api.HashOf(string(metadata) + d.Text); doc.Metadata[IDKey] != nil {
		d.ID = fmt.Sprint(doc.Metadata[IDKey])
	}
	return d, err
}

func read(options []vectorstores.Option) (o vectorstores.Options, err error) {
	for _, apply := range options {
		apply(&o)
	}
	if o.NameSpace != "" || o.Embedder != nil {
		err = errors.New("braid takes no name space or embedder: the client's collection settles both")
	}
	return o, err
}
