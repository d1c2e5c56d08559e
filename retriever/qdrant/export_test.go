package qdrant

import (
	"context"

	"github.com/braid/braid/api"
	"github.com/braid/braid/retriever"
)

// Unchecked returns a retriever that trusts Qdrant's filtering, so that tests see a wrong translation.
func (c *Collection) Unchecked() retriever.Retriever { return unchecked{c} }

type unchecked struct{ *Collection }

func (u unchecked) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	return u.retrieve(ctx, q, api.Filter{})
}
