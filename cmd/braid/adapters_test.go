package main

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/braid/braid/adapters/langchain"
	"github.com/braid/braid/api"
)

// An echo is a language model that answers with its prompt.
type echo struct{ llms.Model }

func (echo) GenerateContent(_ context.Context, messages []llms.MessageContent, _ ...llms.CallOption) (*llms.ContentResponse, error) {
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{{Content: messages[0].Parts[0].(llms.TextContent).Text}}}, nil
}

func TestALangchaingoChainAnswersFromTheStore(t *testing.T) {
	ctx, store := t.Context(), langchain.Store{Client: serve(t, "--data", t.TempDir()).client(t)}
	docs := []schema.Document{
		{PageContent: "A failed charge is retried three times.", Metadata: map[string]any{"team": "billing", langchain.IDKey: "retry"}},
		{PageContent: "Passwords expire after a year.", Metadata: map[string]any{"team": "security"}},
	}
	ids, err := store.AddDocuments(ctx, docs)
	require.NoError(t, err)
	again, err := store.AddDocuments(ctx, docs)
	require.NoError(t, err)
	require.Equal(t, []string{"retry", ids[1]}, again)

	prompt, err := chains.Run(ctx, chains.NewRetrievalQAFromLLM(echo{}, vectorstores.ToRetriever(store, 1)), "payment declined")
	require.NoError(t, err)
	require.Contains(t, prompt, "three times")
	require.NotContains(t, prompt, "Passwords")

	security := vectorstores.WithFilters(map[string]any{"team": "security"})
	found, err := store.SimilaritySearch(ctx, "payment", 5, security)
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Equal(t, ids[1], found[0].Metadata[langchain.IDKey])

	store.Query.Filter, _ = api.NewFilter(map[string]any{"team": "billing"})
	found, err = store.SimilaritySearch(ctx, "payment", 5, security)
	require.NoError(t, err)
	require.Empty(t, found)
}

func TestAnAgentReadsOnlyWhatTheFilterPasses(t *testing.T) {
	ctx, s := t.Context(), serve(t, "--data", t.TempDir())
	c, long := s.client(t), "otter"+strings.Repeat(" é€", 8000)
	public, _ := api.NewMetadata(map[string]any{"public": true})
	for _, doc := range []api.Document{{ID: "open", Text: long, Metadata: public, Vector: append(make(api.Embedding, 383), 1)}, {ID: "secret", Text: "otter"}} {
		sequence, err := c.Put(ctx, doc)
		require.NoError(t, err)
		require.NoError(t, c.WaitFor(ctx, sequence))
	}
	command := exec.Command("braid", "mcp", "--nats", s.url, "--filter", `{"public": true}`)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	require.NoError(t, err)
	defer session.Close()
	call := func(tool string, arguments map[string]any, out any) (refused bool) {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil || result.IsError {
			return true
		}
		require.NoError(t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), out))
		return false
	}
	var found struct{ Passages []struct{ ID string } }
	require.False(t, call("search", map[string]any{"query": "otter"}, &found))
	require.Equal(t, []struct{ ID string }{{"open"}}, found.Passages)
	require.True(t, call("search", map[string]any{"query": "otter", "filter": map[string]any{}}, &found))
	require.True(t, call("fetch", map[string]any{"id": "secret"}, &found))

	var first, rest struct {
		Text string
		Next int `json:"next_offset"`
	}
	require.False(t, call("fetch", map[string]any{"id": "open"}, &first))
	require.False(t, call("fetch", map[string]any{"id": "open", "offset": first.Next}, &rest))
	require.Equal(t, long, first.Text+rest.Text)
}
