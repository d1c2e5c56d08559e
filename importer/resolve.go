package importer

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/loader"
)

// Resolve returns the id that a typed one stands for. That is itself, unless the collection
// has never had it and it is another spelling of an ingested file's path, such as ./docs/a.md.
func Resolve(ctx context.Context, c *client.Client, typed string) string {
	canonical := filepath.ToSlash(loader.Canonical(typed))
	if _, err := os.Stat(typed); err != nil && canonical == typed {
		return typed // nothing says that it is a path
	}
	for _, id := range slices.Compact([]string{typed, canonical, filepath.ToSlash(sourceOf(typed))}) {
		status, err := c.Status(ctx, api.StatusRequest{ID: id, Wait: api.Wait{TimeoutMS: api.MaxTimeoutMS}})
		if err != nil {
			break // whoever uses the id meets the same error
		}
		if status.State != api.Unknown {
			return id
		}
	}
	return typed
}
