package importer

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/loader"
)

// Resolve returns the id that a typed one stands for. That is itself, unless it is not
// stored and is another spelling of an ingested file's path, such as ./docs/a.md.
func Resolve(ctx context.Context, c *client.Client, typed string) string {
	ids := []string{typed, filepath.ToSlash(loader.Canonical(typed)), filepath.ToSlash(sourceOf(typed))}
	for _, id := range slices.Compact(ids) {
		// Whoever uses the id meets the same error, if it is more than "not found".
		if _, err := c.GetPart(ctx, api.GetRequest{ID: id, Wait: api.Wait{TimeoutMS: api.MaxTimeoutMS}}); err == nil {
			return id
		}
	}
	return typed
}
