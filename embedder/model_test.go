package embedder_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/embeddertest"
)

func TestEachPrefixIsSentOnceAndQueriesAreCached(t *testing.T) {
	fake := embeddertest.New()
	model := embedder.New(embedder.Identity{Dimensions: fake.Dimensions, QueryPrefix: "Q: ", DocumentPrefix: "D: "}, fake)
	documents, err := model.EmbedDocuments(t.Context(), []string{"tide tables"})
	require.NoError(t, err)
	for range 3 {
		query, err := model.EmbedQuery(t.Context(), "tide tables")
		require.NoError(t, err)
		require.NotEqual(t, documents[0], query)
	}
	require.Equal(t, []string{"D: tide tables", "Q: tide tables"}, fake.Take())
	require.Equal(t, fake.Limit-1, model.MaxTokens())
}

func TestAnInvalidVectorIsNamedAndNothingShifts(t *testing.T) {
	for _, bad := range []float32{0, float32(math.NaN()), float32(math.Inf(1))} {
		fake := embeddertest.New()
		fake.Place("elm", bad)
		model := fake.Model("fake")
		vectors, err := model.EmbedDocuments(t.Context(), []string{"oak", "elm", "ash"})
		require.ErrorIs(t, err, embedder.ErrRejected)
		require.ErrorContains(t, err, `"elm"`)
		require.Nil(t, vectors)
		_, err = model.EmbedQuery(t.Context(), "elm")
		require.Error(t, err)
	}
}

type short struct{ *embeddertest.Fake }

func (s short) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	return s.Fake.EmbedDocuments(ctx, texts[1:])
}

func TestAShortReplyIsAnError(t *testing.T) {
	model := embedder.New(embedder.Identity{Dimensions: 32}, short{embeddertest.New()})
	_, err := model.EmbedDocuments(t.Context(), []string{"oak", "elm", "ash"})
	require.ErrorContains(t, err, "2 vectors for 3 texts")
}
