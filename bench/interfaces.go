package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/braid/braid/adapters/langchain"
	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/raw"
)

// A way is one interface's means of asking for some hits.
type way struct {
	name string
	ask  func(q api.Query)
}

// interfaces times each way of reaching braid beside the bare NATS request. The queries'
// vectors are cached after the first round, so an interface's share is at its largest.
func (b *bench) interfaces(ctx context.Context) {
	const corpus = 20_000
	folder := must(os.MkdirTemp("", "braid-bench"))
	defer os.RemoveAll(folder)
	llm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices": [{"message": {"content": "At once [1]."}}]}`)
	}))
	defer llm.Close()
	s := b.serve(folder, "BRAID_HTTP=127.0.0.1:0", "BRAID_LLM=openai:instant", "BRAID_OPENAI_URL="+llm.URL)
	defer s.stop()
	agent := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: exec.Command(b.braid, "mcp", "--data", folder)}, nil))
	defer agent.Close()

	docs := b.passages(ctx, largeCorpus)[:corpus]
	s.load(ctx, docs)
	time.Sleep(settling)
	var texts []string
	for _, q := range b.queries(englishSets, 40) {
		texts = append(texts, q.Text)
	}
	ways := s.ways(ctx, agent)
	for _, limit := range []int{10, 50} {
		times := make([][]time.Duration, len(ways))
		for _, text := range texts {
			q := api.Query{Text: text, Limit: &limit}
			ways[0].ask(q)
			for _, i := range rand.Perm(len(ways)) { // a way is slower after another process has run
				times[i] = append(times[i], timed(func() { ways[i].ask(q) }))
			}
		}
		for i, w := range ways {
			fmt.Printf("%d hits, %s: %.2f ms, %.2fx\n", limit, w.name, quantile(times[i], 0.5), quantile(times[i], 0.5)/quantile(times[0], 0.5))
		}
	}
	fmt.Printf("putting passages with vectors, Go: %.0f/s\n", corpus/load(ctx, must(client.New(s.nc, "go")), docs).Seconds())
	if b.python != "" {
		b.pythonInterfaces(s, texts, docs)
	}
}

func (s *served) ways(ctx context.Context, agent *mcp.ClientSession) []way {
	return []way{
		{"bare NATS request", func(q api.Query) {
			must(s.nc.RequestWithContext(ctx, api.Subject(s.Collection(), api.OpQuery), must(json.Marshal(q))))
		}},
		{"Go client", func(q api.Query) { must(s.Query(ctx, q)) }},
		{"langchaingo", func(q api.Query) { must(langchain.Store{Client: s.Client, Query: q}.GetRelevantDocuments(ctx, q.Text)) }},
		{"HTTP", func(q api.Query) {
			response, err := http.Post("http://"+s.http+"/v1/collections/default/query", "application/json", bytes.NewReader(must(json.Marshal(q))))
			check(err)
			defer response.Body.Close()
			if body := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
				check(fmt.Errorf("HTTP: %s", body))
			}
		}},
		{"MCP", func(q api.Query) {
			if must(agent.CallTool(ctx, &mcp.CallToolParams{Name: "search", Arguments: map[string]any{"query": q.Text, "limit": q.Limit}})).IsError {
				check(fmt.Errorf("MCP refused %q", q.Text))
			}
		}},
		{"ask, with a model that takes no time", func(q api.Query) { must(s.Ask(ctx, api.AskRequest{Query: q})) }},
		{"braid search, beside a running worker", func(q api.Query) { s.run("search", "--limit", strconv.Itoa(*q.Limit), "--json", "--", q.Text) }},
	}
}

func (b *bench) pythonInterfaces(s *served, queries []string, docs []api.Document) {
	var texts []string
	var vectors []float32
	for _, doc := range docs {
		texts, vectors = append(texts, doc.Text), append(vectors, doc.Vector...)
	}
	script := exec.Command(b.python, "bench/interfaces.py", s.nc.ConnectedUrl())
	script.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{"queries": queries, "texts": texts, "vectors": raw.Bytes(vectors)})))
	script.Stdout, script.Stderr = os.Stdout, os.Stderr
	check(script.Run())
}
