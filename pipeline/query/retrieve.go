package query

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
	"github.com/braid/braid/tracing"
)

// retrieve runs the sides at the same time, and waits for them until the deadline.
func (s *search) retrieve(ctx context.Context) error {
	if err := s.chooseSides(); err != nil {
		return err
	}
	type outcome struct {
		side
		err error
	}
	outcomes := make([]chan outcome, len(s.sides))
	for i, one := range s.sides {
		outcomes[i] = make(chan outcome, 1)
		s.view.Retain() // a side may outlive the request
		go func() {
			defer s.view.Release()
			hits, err := guard(s.Log, func() ([]retriever.Hit, error) { return s.runSide(ctx, &one) })
			one.hits, one.candidates = hits, s.name(hits)
			outcomes[i] <- outcome{one, err}
		}()
	}
	var failures []error
	for i := range s.sides {
		o := outcome{side: s.sides[i]}
		select {
		case o = <-outcomes[i]:
		case <-ctx.Done():
			if o.err = ctx.Err(); len(outcomes[i]) > 0 {
				o = <-outcomes[i]
			}
		}
		if s.sides[i] = o.side; o.err != nil {
			failure := s.explain(s.sides[i].name, o.err)
			failures = append(failures, failure)
			s.degraded = append(s.degraded, api.Degradation{Source: string(s.sides[i].name), Reason: failure.Error()})
		}
	}
	allFailed := len(failures) == len(s.sides)
	if cause := s.sides[len(s.sides)-1].withoutQdrant; cause != nil {
		failure := api.Errorf(api.Unavailable, "Qdrant failed, so this worker searched its own vectors: %v", cause)
		failures, s.degraded = append(failures, failure), append(s.degraded, api.Degradation{Source: "qdrant", Reason: failure.Error()})
	}
	if allFailed || !s.MayDegrade() {
		return errors.Join(failures...)
	}
	return nil
}

func (s *search) name(hits []retriever.Hit) []fusion.Candidate {
	candidates := make([]fusion.Candidate, len(hits))
	for i, hit := range hits {
		chunk := s.view.Corpus.Chunk(hit.Slot)
		candidates[i] = fusion.Candidate{Key: fusion.Key{Document: chunk.Document.ID, Chunk: chunk.Number}, Score: hit.Score}
	}
	return candidates
}

func (s *search) explain(name api.Mode, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.Timeout, "the %s side did not answer within %s", name, s.Timeout())
	}
	return api.Errorf(api.Unavailable, "the %s side failed: %v", name, err)
}

// chooseSides checks the query against the collection. A keyword-only collection has one side, in any mode but vector.
func (s *search) chooseSides() error {
	model := s.view.replica.Log.Collection.Model
	if s.Vector != nil {
		var err error
		if s.Vector, err = model.Unit(s.Vector); err != nil {
			return api.BadRequestf(`field "vector" %v`, err)
		}
	}
	switch {
	case s.Mode == api.Vector && model.Dimensions == 0:
		return api.BadRequestf(`field "mode": this collection is keyword-only`)
	case s.Mode == api.Keyword || model.Dimensions == 0:
		s.sides = []side{{name: api.Keyword}}
	case s.Mode == api.Vector && s.Vector == nil && model.NeedsNoModel():
		return api.BadRequestf("%v", errNoVector)
	case s.Mode == api.Vector:
		s.sides = []side{{name: api.Vector}}
	default:
		s.sides = []side{{name: api.Keyword}, {name: api.Vector}}
	}
	return nil
}

var errNoVector = errors.New(`field "vector" is missing; this collection has no model to make one`)

func (s *search) runSide(ctx context.Context, one *side) (hits []retriever.Hit, err error) {
	name := one.name
	q := retriever.Query{Corpus: s.view.Corpus, Text: s.Text, Filter: s.Filter, Limit: s.Candidates.Or(name, api.DefaultCandidates)}
	if s.Fusion.Window > 0 {
		q.Limit = min(q.Limit, s.Fusion.Window)
	}
	ctx, span := s.Tracer.Ranking(ctx, string(name))
	defer func() { span.Finish(err) }()
	span.Query(s.Text, s.Filter)
	span.SetAttributes(attribute.Int("braid.candidates.requested", q.Limit))

	source := s.view.Keyword()
	if name == api.Vector {
		if q.Vector, err = s.embed(ctx, s.view.replica.Log.Collection.Model); err != nil {
			return nil, err
		}
		source = s.view.Vector()
		if s.Qdrant != nil {
			q.Among, one.withoutQdrant = s.Qdrant.Narrow(ctx, s.view.replica, s.view.Snapshot, q)
			span.SetAttributes(attribute.Bool("braid.qdrant", q.Among != nil))
		}
	}
	if hits, err = source.Retrieve(ctx, q); err != nil {
		return nil, err
	}
	span.Candidates(len(hits), func(i int) tracing.Candidate { return candidate(s.view.Snapshot, hits[i].Slot, hits[i].Score) })
	return hits, nil
}

func (s *search) embed(ctx context.Context, identity embedder.Identity) (vector []float32, err error) {
	switch {
	case s.Vector != nil:
		return s.Vector, nil
	case identity.NeedsNoModel():
		return nil, errNoVector
	}
	ctx, span := s.Tracer.Embedding(ctx, identity.Name, 1)
	defer func() { span.Finish(err) }()
	model, err := s.Models.For(ctx, identity)
	if err != nil {
		return nil, err
	}
	if vector, err = model.EmbedQuery(ctx, s.Text); err != nil {
		return nil, fmt.Errorf("embed the query: %w", err)
	}
	return vector, nil
}
