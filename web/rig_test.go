package web_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/llms/fake"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/embedder/shelf"
	"github.com/braid/braid/internal/natsserver"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/reranker"
	crossencoder "github.com/braid/braid/reranker/local"
	"github.com/braid/braid/web"
)

// A site is the HTTP routes over real workers and models, with a client of the collection "kb".
type site struct {
	*testing.T
	*client.Client
	nc  *nats.Conn
	url string
}

func newSite(t *testing.T, access web.Access, docs ...api.Document) *site {
	t.Parallel()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server, err := natsserver.Start(natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Log: log})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	s := &site{T: t}
	s.nc, err = server.Connect()
	require.NoError(t, err)
	t.Cleanup(s.nc.Close)
	models := shelf.New(local.Config{}, nil)
	second := reranker.NewLazy("default", func(ctx context.Context) (reranker.Reranker, error) {
		return crossencoder.Open(ctx, crossencoder.Config{})
	})
	llm := &answer.Model{Name: "fake", LLM: fake.NewFakeLLM([]string{"At the full moon [1]."})}
	workers, err := pipeline.Start(t.Context(), s.nc, pipeline.Config{Models: models, LLM: llm, Reranker: second, Folder: t.TempDir(), Log: log})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(workers.Stop(t.Context()), models.Close(), second.Close())) })
	_, err = second.Load(t.Context())
	require.NoError(t, err)

	s.Client, err = client.New(s.nc, "kb")
	require.NoError(t, err)
	last, err := s.PutAll(t.Context(), slices.Values(docs), nil)
	require.NoError(t, err)
	require.NoError(t, s.Wait(t.Context(), last))

	port := httptest.NewServer(web.Handler(web.Config{
		Access: access, Conn: func() *nats.Conn { return s.nc },
		Collections: func(context.Context) ([]string, error) { return []string{"kb"}, nil },
		Metrics:     http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
	}))
	t.Cleanup(port.Close)
	s.url = port.URL
	return s
}

// do sends a request. Headers are names and values in turn.
func (s *site) do(method, path, body string, headers ...string) (int, string) {
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s, err)
	for pair := range slices.Chunk(headers, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return response.StatusCode, string(reply)
}

func (s *site) post(op api.Operation, body string, headers ...string) (int, string) {
	return s.do(http.MethodPost, "/v1/collections/kb/"+string(op), body, headers...)
}
