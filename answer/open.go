package answer

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/braid/braid/internal/endpoint"
)

// Open returns the model PROVIDER:NAME of a server with OpenAI's chat API, which Ollama has too. The address ends in /v1.
func Open(name, address, key string) (*Model, error) {
	_, served, _ := strings.Cut(name, ":")
	server := endpoint.Endpoint{URL: address, Key: key}
	if err := server.Validate(); err != nil {
		return nil, fmt.Errorf("the server of %s: %w", name, err)
	}
	// Without a token of its own, langchaingo would send OPENAI_API_KEY to whichever server this is.
	llm, err := openai.New(openai.WithModel(served), openai.WithBaseURL(address), openai.WithToken(cmp.Or(key, "none")),
		openai.WithOrganization(""), openai.WithHTTPClient(endpoint.Client))
	return &Model{Name: name, LLM: discreet{llm, server}}, err
}

// discreet names the server's host in errors, but not its path or key, since they go to clients.
type discreet struct {
	llms.Model
	server endpoint.Endpoint
}

func (d discreet) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	response, err := d.Model.GenerateContent(ctx, messages, options...)
	if err != nil {
		address, _ := url.Parse(d.server.URL) // it is valid
		return nil, fmt.Errorf("%s: %s", address.Host, d.server.Redact(err.Error()))
	}
	return response, nil
}
