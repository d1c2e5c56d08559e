package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
)

func TestAskCitesWhatItWasGivenAndFlagsTheRest(t *testing.T) {
	var calls atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		prompt, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/chat/completions" || !strings.Contains(string(prompt), "[1] Retries") || strings.Contains(string(prompt), "refuse") {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": {"message": "no entry with %s"}}`, r.Header.Get("Authorization"))
			return
		}
		fmt.Fprint(w, `{"choices": [{"index": 0, "message": {"role": "assistant", "content": "Thrice [1], on Mondays [7].\u001b[2J"}, "finish_reason": "stop"}]}`)
	}))
	defer chat.Close()
	s := serve(t, "--data", t.TempDir(), "--embedder", "none", "--llm", "openai:small", "--openai-url", chat.URL+"/v1", "--openai-api-key", "hunter2")
	c := s.client(t)
	sequence, err := c.Put(t.Context(), api.Document{ID: "retry", Title: "Retries", Text: "A charge is retried three times."})
	require.NoError(t, err)
	require.NoError(t, c.Wait(t.Context(), sequence))

	output, err := braid("ask", "--nats", s.url, "walrus")
	require.NoError(t, err, output)
	require.Contains(t, output, "Nothing was found")
	require.Zero(t, calls.Load())

	output, err = braid("ask", "--nats", s.url, "charge")
	require.NoError(t, err, output)
	require.Contains(t, output, "[1] retry, bytes 0 to 32")
	require.Contains(t, output, "cites [7], which the model was not given")
	require.NotContains(t, output, "\x1b")

	require.Contains(t, mustBraid(t, "ask", "--nats", s.url, "--llm", "openai:small", "charge"), "Thrice")
	for _, flag := range []string{"--llm=openai:large", "--reranker=none"} {
		output, err = braid("ask", "--nats", s.url, flag, "charge")
		require.Error(t, err)
		require.Contains(t, output, "the running worker has")
	}

	mustBraid(t, "search", "--nats", s.url, "--llm=openai:large", "charge")
	output, err = braid("search", "--nats", s.url, "--reranker=none", "--ingest", "../../examples/support", "charge")
	require.Error(t, err)
	require.Contains(t, output, "the running worker has --reranker")

	reply, err := c.Ask(t.Context(), api.AskRequest{Query: api.Query{Text: "charge"}})
	require.NoError(t, err)
	logged, err := c.Request(t.Context(), api.OpQueries, []byte("{}"))
	require.NoError(t, err)
	require.Contains(t, string(logged), reply.TraceID, "feedback on an answer needs its query")

	_, err = c.Ask(t.Context(), api.AskRequest{Query: api.Query{Text: "refuse charge"}})
	require.ErrorContains(t, err, chat.Listener.Addr().String())
	require.NotContains(t, err.Error(), "/v1", "a path may hold a secret")
	require.ErrorContains(t, err, "no entry with Bearer [key]")
	_, err = c.Ask(t.Context(), api.AskRequest{Budget: 3, Query: api.Query{Text: "charge"}})
	require.ErrorContains(t, err, "too small")
}
