package client

import (
	"context"
	"iter"
	"strings"

	"github.com/braid/braid/api"
)

// Get returns a document with its whole text, all of one version.
func (c *Client) Get(ctx context.Context, r api.GetRequest) (api.GetReply, error) {
	var text strings.Builder
	var version string
	var places []api.ChunkPlace
	for first := r.Offset; ; {
		part, err := c.GetPart(ctx, r)
		if r.Offset > first && (api.CodeOf(err) == api.BadRequest || err == nil && part.Hash != version) {
			text.Reset() // it was replaced between two parts
			r.Offset, places = first, nil
			continue
		}
		if err != nil {
			return api.GetReply{}, err
		}
		text.WriteString(part.Text)
		if places = append(places, part.Places...); part.NextOffset == 0 {
			part.Text, part.Places = text.String(), places
			return part, nil
		}
		r.Offset, version = part.NextOffset, part.Hash
	}
}

// GetPart returns a document with as much of its text, from the request's offset, as one message takes.
func (c *Client) GetPart(ctx context.Context, r api.GetRequest) (api.GetReply, error) {
	return call[api.GetReply](ctx, c, api.OpGet, r)
}

// List yields the documents that pass a filter, in order of id, and ends at the first error.
func (c *Client) List(ctx context.Context, filter api.Filter) iter.Seq2[api.Summary, error] {
	return pages(func(cursor string) ([]api.Summary, string, error) {
		page, err := call[api.ListReply](ctx, c, api.OpList, api.ListRequest{Cursor: cursor, Limit: api.MaxLimit, Filter: filter})
		return page.Documents, page.NextCursor, err
	})
}

// Failures yields the failed writes, oldest first, and ends at the first error.
func (c *Client) Failures(ctx context.Context) iter.Seq2[api.Failure, error] {
	return pages(func(cursor uint64) ([]api.Failure, uint64, error) {
		page, err := call[api.FailuresReply](ctx, c, api.OpFailures, api.FailuresRequest{Cursor: cursor, Filter: api.Nothing})
		return page.Failures, page.NextCursor, err
	})
}

// FailedBody returns the body that a failed write came with.
func (c *Client) FailedBody(ctx context.Context, sequence uint64) ([]byte, error) {
	var body []byte
	for r := (api.FailureRequest{Sequence: sequence}); ; {
		part, err := call[api.FailureReply](ctx, c, api.OpFailure, r)
		body = append(append(body, part.Body...), part.BodyBase64...)
		if r.Offset = part.NextOffset; err != nil || r.Offset == 0 {
			return body, err
		}
	}
}

func pages[T any, Cursor comparable](fetch func(Cursor) ([]T, Cursor, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var cursor, none Cursor
		for {
			items, next, err := fetch(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = next; cursor == none {
				return
			}
		}
	}
}
