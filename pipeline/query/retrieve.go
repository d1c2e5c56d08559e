package query

import (
	"context"
	"errors"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/retriever"
)

// routedWords is the most words that a query may have and still be routed.
const routedWords = 3

var errNoVector = errors.New(`field "vector" is missing; this collection has no model to make one`)

// retrieve runs the sides at the same time, and waits for them until the deadline.
func (s *search) retrieve(ctx context.Context) error {
	if err := s.suitCollection(); err != nil {
		return err
	}
	if err := s.findPhrases(ctx); err != nil {
		return err
	}
	switch {
	case s.Mode == api.Keyword:
		s.keyword = s.start(ctx, api.Keyword)()
		return s.keyword.err
	case s.Mode == api.Vector:
		if s.vector = s.start(ctx, api.Vector)(); s.vector.err != nil {
			return s.vector.err
		}
	case s.Fusion.Route && s.Fusion.Weights.Or(api.Keyword, 1) > 0 && len(strings.Fields(s.Text)) <= routedWords:
		if s.keyword = s.start(ctx, api.Keyword)(); s.keyword.identifier {
			s.routed = true
			return nil
		}
		s.vector = s.start(ctx, api.Vector)()
	default:
		keyword, vector := s.start(ctx, api.Keyword), s.start(ctx, api.Vector)
		s.keyword, s.vector = keyword(), vector()
	}
	if s.keyword.err != nil && s.vector.err != nil {
		return errors.Join(s.keyword.err, s.vector.err)
	}
	var refusals []error
	for i, failure := range []error{s.keyword.err, s.vector.err, s.vector.withoutQdrant} {
		if failure != nil {
			refusals = append(refusals, s.degrade([]string{"keyword", "vector", "qdrant"}[i], failure))
		}
	}
	return errors.Join(refusals...)
}

// suitCollection checks the query against the collection. A keyword-only collection has one side, in any mode but vector.
func (s *search) suitCollection() error {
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
	case s.MMR != nil && model.Dimensions == 0:
		return api.BadRequestf(`field "mmr": this collection is keyword-only, and MMR compares vectors`)
	case model.Dimensions == 0:
		s.Mode = api.Keyword
	case s.Mode == api.Vector && s.Vector == nil && model.NeedsNoModel():
		return api.BadRequestf("%v", errNoVector)
	}
	return nil
}

// findPhrases narrows both sides to the chunks with the quoted phrases, as a filter does.
func (s *search) findPhrases(ctx context.Context) error {
	if !s.Phrases {
		return nil
	}
	phrases := s.view.Keyword().Analyzer().Phrases(s.Text)
	if len(phrases) == 0 {
		return nil
	}
	holding, err := s.view.Holding(ctx, s.Filter, phrases)
	if s.among = &holding; errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.Timeout, "the quoted words are too common to check within %s", s.Timeout())
	}
	return err
}

// start runs a side, and returns a function that waits for it until the deadline.
func (s *search) start(ctx context.Context, name api.Mode) (wait func() side) {
	done := make(chan side, 1)
	s.view.Retain() // a side may outlive the request
	go func() {
		defer s.view.Release()
		one, err := guard(s.Config.Log, func() (side, error) { return s.runSide(ctx, name) })
		if err != nil {
			one = side{err: s.explain(name, err)}
		}
		done <- one
	}()
	return func() side {
		select {
		case one := <-done:
			return one
		case <-ctx.Done():
			if len(done) > 0 {
				return <-done
			}
			return side{err: s.explain(name, ctx.Err())}
		}
	}
}

func (s *search) explain(name api.Mode, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.Timeout, "the %s side did not answer within %s", name, s.Timeout())
	}
	return api.Errorf(api.Unavailable, "the %s side failed: %v", name, err)
}

// request returns what a side's retriever is asked.
func (s *search) request(name api.Mode) retriever.Query {
	return retriever.Query{Corpus: s.view.Corpus, Text: s.Text, Filter: s.Filter, Among: s.among, Limit: fusion.Depth(s.Query, name)}
}
