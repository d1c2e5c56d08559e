package remote_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/reranker/remote"
)

// Both APIs score a passage by its oaks, out of order. The first call is told to wait.
func TestEachAPIScoresEveryWordOfEveryPassage(t *testing.T) {
	for _, model := range []string{"cohere:trees", "tei:trees"} {
		var calls atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct {
				Documents, Texts []string
				Truncate         *bool
			}
			_ = json.NewDecoder(r.Body).Decode(&request)
			isTEI, results := r.URL.Path == "/rerank", []map[string]any{}
			if calls.Add(1) == 1 {
				w.Header().Set("Retry-After-Ms", "100")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			for i, text := range slices.Backward(append(request.Documents, request.Texts...)) {
				if isTEI && (len(request.Texts) > 32 || len(text) > 1500 && request.Truncate != nil && !*request.Truncate) {
					http.Error(w, "inputs must have less than 512 tokens", http.StatusUnprocessableEntity)
					return
				}
				score := strings.Count(text[:min(len(text), 4096)], "oak")
				results = append(results, map[string]any{"index": i, map[bool]string{true: "score", false: "relevance_score"}[isTEI]: score})
			}
			_ = json.NewEncoder(w).Encode(map[bool]any{true: results, false: map[string]any{"results": results}}[isTEI])
		}))
		defer server.Close()
		r, err := remote.New(remote.Config{Model: model, URL: server.URL})
		require.NoError(t, err)
		began := time.Now()
		result, err := r.Rerank(t.Context(), "oak", append(slices.Repeat([]string{"elm", "oak oak"}, 20), strings.Repeat("word ", 2000)+"oak"))
		require.NoError(t, err)
		require.Equal(t, append(slices.Repeat([]float64{0, 2}, 20), 1), result.Scores, model)
		require.Greater(t, time.Since(began), 100*time.Millisecond)
	}
}

func TestAnIncompleteReplyIsAnError(t *testing.T) {
	for _, results := range []string{`{"index": 0, "relevance_score": 1}`, `{"index": 0, "relevance_score": 1}, {"index": 0, "relevance_score": 1}`, `{"index": 0}, {"index": 1}`} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data": [%s]}`, results) }))
		defer server.Close()
		r, err := remote.New(remote.Config{Model: "cohere:trees", URL: server.URL})
		require.NoError(t, err)
		_, err = r.Rerank(t.Context(), "oak", []string{"oak", "elm"})
		require.ErrorContains(t, err, "results")
	}
}
