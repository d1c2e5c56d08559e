// Package agent offers a collection to agents, as read-only tools of the Model Context Protocol.
package agent

import (
	"cmp"
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

// These keep a result from filling an agent's context.
const mostHits, fetchBytes = 50, 32 << 10

type searchInput struct {
	Query string `json:"query" jsonschema:"plain words: a question, a name or an error code"`
	Limit int    `json:"limit,omitempty" jsonschema:"how many passages to return, up to 50"`
}

type passage struct {
	ID       string   `json:"id"`
	Title    string   `json:"title,omitempty"`
	Headings []string `json:"headings,omitempty"`
	Page     int      `json:"page,omitempty"`
	Start    int      `json:"start" jsonschema:"the offset at which to fetch it"`
	Text     string   `json:"text"`
}

type searchOutput struct {
	Passages []passage         `json:"passages"`
	Degraded []api.Degradation `json:"degraded,omitempty" jsonschema:"the parts of the search that failed"`
}

type fetchInput struct {
	ID     string `json:"id" jsonschema:"a document's id, from search"`
	Offset int    `json:"offset,omitempty" jsonschema:"the byte at which to start"`
}

type fetchOutput struct {
	Title      string `json:"title,omitempty"`
	Text       string `json:"text"`
	NextOffset int    `json:"next_offset,omitempty" jsonschema:"where the rest starts, if there is more"`
}

type tools struct {
	client   *client.Client
	settings api.Query
}

// NewServer returns a server with the tools search and fetch. Both obey the filter of settings, and no argument can change it.
func NewServer(c *client.Client, settings api.Query, version string) *mcp.Server {
	t, server := tools{c, settings}, mcp.NewServer(&mcp.Implementation{Name: "braid", Version: version}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	mcp.AddTool(server, &mcp.Tool{Name: "search", Annotations: readOnly, Description: "Find passages in the collection " + c.Collection() + ", by words and by meaning."}, t.search)
	mcp.AddTool(server, &mcp.Tool{Name: "fetch", Annotations: readOnly, Description: "Read a document that search has found, a part at a time."}, t.fetch)
	return server
}

func (t tools) search(ctx context.Context, _ *mcp.CallToolRequest, in searchInput) (*mcp.CallToolResult, searchOutput, error) {
	q := t.settings
	q.Text, q.Limit = in.Query, new(min(cmp.Or(in.Limit, q.PageSize()), mostHits))
	reply, err := t.client.Query(ctx, q)
	out := searchOutput{Passages: []passage{}, Degraded: reply.Degraded}
	for _, hit := range reply.Hits {
		out.Passages = append(out.Passages, passage{hit.ID, hit.Title, hit.Headings, hit.Page, hit.Start, hit.Text})
	}
	return nil, out, err
}

func (t tools) fetch(ctx context.Context, _ *mcp.CallToolRequest, in fetchInput) (*mcp.CallToolResult, fetchOutput, error) {
	part, err := t.client.GetPart(ctx, api.GetRequest{ID: in.ID, Offset: in.Offset, Filter: t.settings.Filter})
	out := fetchOutput{part.Title, part.Text, part.NextOffset}
	if len(out.Text) > fetchBytes {
		out.Text = strings.ToValidUTF8(out.Text[:fetchBytes], "")
		out.NextOffset = in.Offset + len(out.Text)
	}
	return nil, out, err
}
