package local_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	embedders "github.com/braid/braid/embedder/local"
	"github.com/braid/braid/reranker/local"
)

func open(t *testing.T, precision string) *local.CrossEncoder {
	model, err := local.Open(t.Context(), local.Config{Precision: precision})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, model.Close()) })
	return model
}

// The scores are sentence-transformers' own; "make reference" writes them.
func TestScoresMatchTheReference(t *testing.T) {
	data, err := os.ReadFile("testdata/scores.json")
	require.NoError(t, err)
	var rows []struct {
		Query    string
		Passages []string
		Scores   []float64
	}
	require.NoError(t, json.Unmarshal(data, &rows))
	require.NotEmpty(t, rows)
	for precision, tolerance := range map[string]float64{"float32": 0.001, "int8": 0.8} {
		model := open(t, precision)
		for _, row := range rows {
			result, err := model.Rerank(t.Context(), row.Query, row.Passages)
			require.NoError(t, err)
			require.InDeltaSlice(t, row.Scores, result.Scores, tolerance, "%s: %s", precision, row.Query)
		}
	}
}

func TestTextPastTheModelsLimitIsRead(t *testing.T) {
	model, filler := open(t, ""), strings.Repeat("The garden is watered on Tuesdays. ", 100)
	result, err := model.Rerank(t.Context(), "where is the spare key?", []string{filler, filler + "The spare key is under the kiln."})
	require.NoError(t, err)
	require.Greater(t, result.Scores[1], result.Scores[0]+1)
	require.Greater(t, result.Tokens, 2*700)

	result, err = model.Rerank(t.Context(), strings.Repeat("hm ", 600)+"where is the spare key?", []string{"Tax is due in May.", "The spare key is under the kiln."})
	require.NoError(t, err)
	require.Greater(t, result.Scores[1], result.Scores[0])
}

func TestRerankStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := open(t, "").Rerank(ctx, "key", []string{"kiln"})
	require.ErrorIs(t, err, context.Canceled)
}

func TestAnEmbedderIsRefused(t *testing.T) {
	_, err := local.Open(t.Context(), local.Config{Model: embedders.DefaultModel + "@" + embedders.DefaultRevision})
	require.ErrorContains(t, err, "is not a cross-encoder")
}
