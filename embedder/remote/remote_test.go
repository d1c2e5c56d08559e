package remote_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/remote"
)

const key = "secret-key"

type object = map[string]any

// A service follows the three APIs. Its model reads 50 words, and counts oaks and elms.
type service struct {
	*httptest.Server
	mu       sync.Mutex
	batches  []int
	revision string
	fault    func(w http.ResponseWriter) bool // reports whether it has answered
}

func newService(t *testing.T) *service {
	s := &service{revision: "r1"}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *service) open(id embedder.Identity) (*embedder.Model, error) {
	return remote.Open(context.Background(), remote.Server{URL: s.URL, Key: key}, id)
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Input, Inputs []string
		Truncate      *bool
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	texts := slices.Concat(request.Input, request.Inputs)
	s.mu.Lock()
	s.batches = append(s.batches, len(texts))
	fault := s.fault
	s.mu.Unlock()
	if fault != nil && fault(w) {
		return
	}
	var vectors [][]float32
	var data []object
	for i, text := range texts {
		words := strings.Fields(text)
		switch cuts := r.URL.Path != "/embeddings" && (request.Truncate == nil || *request.Truncate); {
		case r.Header.Get("Authorization") != "Bearer "+key:
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		case len(words) > 50 && !cuts:
			http.Error(w, `{"error": "the input must have less than 50 tokens"}`, http.StatusUnprocessableEntity)
			return
		case text == "cursed", r.URL.Path == "/embed" && len(texts) > 8:
			http.Error(w, `{"error": "invalid input"}`, http.StatusBadRequest)
			return
		}
		read := strings.Join(words[:min(len(words), 50)], " ")
		vectors = append(vectors, []float32{float32(strings.Count(read, "oak")), float32(strings.Count(read, "elm")), 1e-6})
		data = slices.Insert(data, 0, object{"index": i, "embedding": vectors[i]})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{
		"/embeddings": object{"data": data}, "/api/embed": object{"embeddings": vectors}, "/embed": vectors,
		"/api/tags": object{"models": []object{{"name": "trees:latest", "digest": s.revision}}},
		"/info":     object{"model_id": "trees", "model_sha": s.revision, "max_client_batch_size": 8},
	}[r.URL.Path])
}

func (s *service) answer(fault func(w http.ResponseWriter) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault, s.batches = fault, nil
}

func TestEachProviderEmbedsEveryWordInOrder(t *testing.T) {
	for _, name := range []string{"openai:trees", "ollama:trees", "tei:trees"} {
		model, err := newService(t).open(embedder.Identity{Name: name})
		require.NoError(t, err)
		require.Equal(t, 3, model.Identity().Dimensions)
		vectors, err := model.EmbedDocuments(t.Context(), append(slices.Repeat([]string{"oak", "elm"}, 10), strings.Repeat("word ", 200)+"elm"))
		require.NoError(t, err, name)
		for i, vector := range vectors {
			require.InDelta(t, 1, vector[min(i%2+i/20, 1)], 1e-3, "%s, text %d", name, i)
		}
	}
}

func TestDocumentsShareRequestsAndABadOneFailsAlone(t *testing.T) {
	s := newService(t)
	model, err := s.open(embedder.Identity{Name: "openai:trees"})
	require.NoError(t, err)
	var together atomic.Int64
	s.answer(func(http.ResponseWriter) bool {
		for together.Add(1); together.Load() < 2; { // the first returns only if another is in flight
			time.Sleep(time.Millisecond)
		}
		time.Sleep(50 * time.Millisecond)
		return false
	})
	errs := make([]error, 300)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() {
			_, errs[i] = model.EmbedDocuments(t.Context(), []string{map[bool]string{true: "cursed", false: "oak"}[i == 50]})
		})
	}
	callers.Wait()
	require.ErrorIs(t, errs[50], embedder.ErrRejected)
	require.NoError(t, errors.Join(slices.Delete(errs, 50, 51)...))
	require.Less(t, len(s.batches), 60)
}

func TestFaultsAreToldApart(t *testing.T) {
	s := newService(t)
	model, err := s.open(embedder.Identity{Name: "openai:trees"})
	require.NoError(t, err)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	try := func(status int, body string, header ...string) error {
		s.answer(func(w http.ResponseWriter) bool {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
			return true
		})
		_, err := model.EmbedDocuments(t.Context(), []string{"oak"})
		return err
	}
	for want, err := range map[string]error{
		"0 results for 1": try(200, `{"data": []}`), "indexes": try(200, `{"data": [{"index": 2, "embedding": [1, 0, 0]}]}`), "cannot be read": try(200, "<html>"),
		"401: bad [key]": try(401, "bad "+key), "insufficient_quota": try(429, "insufficient_quota"), "307": try(307, "", "Location", elsewhere.URL),
	} {
		require.ErrorContains(t, err, want)
		require.NotErrorIs(t, err, embedder.ErrRejected, "the texts are not at fault")
	}
	require.ErrorContains(t, try(200, `{"data": [{"index": 0, "embedding": [1]}]}`), "has 1 dimensions")

	busy, _ := errors.AsType[*embedder.BusyError](try(429, "", "Retry-After", "30"))
	require.Equal(t, 30*time.Second, busy.RetryAfter)
	require.ErrorAs(t, try(200, ""), &busy)
	require.Empty(t, s.batches, "nothing is sent until the wait is over")
}

func TestAnotherModelUnderTheSameNameIsRefused(t *testing.T) {
	s := newService(t)
	for name, want := range map[string]string{"tei:flowers": `runs "trees"`, "ollama:flowers": "ollama pull flowers"} {
		_, err := s.open(embedder.Identity{Name: name})
		require.ErrorContains(t, err, want)
	}
	model, err := s.open(embedder.Identity{Name: "tei:trees", Revision: "r0", Dimensions: 3})
	require.NoError(t, err)
	_, err = model.EmbedQuery(t.Context(), "oak")
	require.ErrorContains(t, err, `revision "r1"`)
	_, err = remote.Open(t.Context(), remote.Server{URL: "http://models.invalid", Key: key}, embedder.Identity{Name: "tei:trees", Dimensions: 3})
	require.ErrorContains(t, err, "unencrypted")
}
