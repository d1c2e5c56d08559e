package query

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

// A side is one retriever's part in a search. It is empty if the side did not run, or failed.
type side struct {
	hits       []retriever.Hit
	candidates []fusion.Candidate // the same hits, by name
	err        error
	evidence   api.Evidence // the part that this side knows
	tookMS     float64

	// Of the keyword side: its best hit holds an identifier of the query.
	identifier bool
	// Of the vector side.
	embedding     []float32
	embeddingMS   float64
	withoutQdrant error
}

// runSide must change nothing in s, which the other side shares and which may have replied already.
func (s *search) runSide(ctx context.Context, name api.Mode) (one side, err error) {
	began, q := time.Now(), s.request(name)
	ctx, span := s.Tracer.Ranking(ctx, string(name))
	defer func() { span.Finish(err) }()
	span.Query(s.Text, s.Filter)
	if name == api.Keyword {
		one, err = s.searchKeywords(ctx, q)
	} else {
		one, err = s.searchVectors(ctx, q, span)
	}
	if err != nil {
		return one, err
	}
	one.candidates = make([]fusion.Candidate, len(one.hits))
	for i, hit := range one.hits {
		chunk := s.view.Corpus.Chunk(hit.Slot)
		one.candidates[i] = fusion.Candidate{Key: fusion.Key{Document: chunk.Document.ID, Chunk: chunk.Number}, Score: hit.Score}
	}
	one.tookMS = millisecondsSince(began) - one.embeddingMS
	span.SetAttributes(attribute.Int("braid.candidates.requested", q.Limit), attribute.Int("braid.candidates.returned", len(one.hits)))
	span.Record(tracing.Retrieved, sideRanking{s.view, one})
	return one, nil
}

func (s *search) searchKeywords(ctx context.Context, q retriever.Query) (side, error) {
	found, err := s.view.Keyword().Search(ctx, q)
	return side{hits: found.Hits, identifier: found.Identifier, evidence: api.Evidence{Perfect: found.Perfect, RareIdentifier: found.Rare}}, err
}

func (s *search) searchVectors(ctx context.Context, q retriever.Query, span tracing.Span) (one side, err error) {
	began := time.Now()
	if one.embedding, one.evidence.Coverage, err = s.embed(ctx); err != nil {
		return one, err
	}
	q.Vector, one.embeddingMS = one.embedding, millisecondsSince(began)
	if s.Qdrant != nil && q.Among == nil { // Qdrant knows nothing of phrases
		if q.Among, err = s.Qdrant.Narrow(ctx, s.view.replica, s.view.Snapshot, q); err != nil {
			one.withoutQdrant = api.Errorf(api.Unavailable, "Qdrant failed, so this worker searched its own vectors: %v", err)
		}
		span.SetAttributes(attribute.Bool("braid.qdrant", q.Among != nil))
	}
	one.hits, err = s.view.Vector().Retrieve(ctx, q)
	return one, err
}

// embed returns the query's vector, and how much of the query the model knows. A caller's own vector is trusted.
func (s *search) embed(ctx context.Context) (vector []float32, coverage float64, err error) {
	identity := s.view.replica.Log.Collection.Model
	switch {
	case s.Vector != nil:
		return s.Vector, 1, nil
	case identity.NeedsNoModel():
		return nil, 0, errNoVector
	}
	ctx, span := s.Tracer.Embedding(ctx, identity.Name, 1)
	defer func() { span.Finish(err) }()
	model, err := s.Models.For(ctx, identity)
	if err != nil {
		return nil, 0, err
	}
	if !model.Remembers(s.Text) {
		s.count(metrics.Queried, model.CountTokens(s.Text))
	}
	if vector, err = model.EmbedQuery(ctx, s.Text); err != nil {
		return nil, 0, fmt.Errorf("embed the query: %w", err)
	}
	return vector, model.Coverage(s.Text), nil
}
