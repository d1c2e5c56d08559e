package importer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

// An inventory knows what a collection holds. It asks about each document until listing them all is cheaper.
type inventory struct {
	client    *client.Client
	all       map[string]api.Summary // nil until listed
	questions int                    // left before listing
	// unsettled holds the ids whose latest write failed, and busy says that writes were waiting.
	// In either case what is stored is not the last word, so an equal document is sent all the same.
	unsettled map[string]bool
	busy      bool
}

func newInventory(ctx context.Context, c *client.Client, whole bool) (*inventory, error) {
	const listedPerQuestion = 50
	in := &inventory{client: c, unsettled: map[string]bool{}}
	status, err := c.Status(ctx, api.StatusRequest{Wait: api.Wait{TimeoutMS: api.MaxTimeoutMS}})
	switch {
	case api.CodeOf(err) == api.Forbidden && whole:
		return nil, errors.New("a collection that requires a filter cannot be listed, and so not synced")
	case api.CodeOf(err) == api.Forbidden, err == nil && status.Documents == 0:
		in.all = map[string]api.Summary{}
		return in, nil
	case err != nil:
		return nil, err
	}
	in.busy, in.questions = status.Pending > 0, status.Documents/listedPerQuestion
	for failure, err := range c.Failures(ctx) {
		if err != nil {
			return nil, err
		}
		in.unsettled[failure.ID] = true
	}
	if whole {
		err = in.list(ctx)
	}
	return in, err
}

func (in *inventory) list(ctx context.Context) error {
	in.all = map[string]api.Summary{}
	for doc, err := range in.client.List(ctx, api.Filter{}) {
		if err != nil {
			return err
		}
		in.all[doc.ID] = doc
	}
	return nil
}

func (in *inventory) find(ctx context.Context, id string) (*api.Summary, error) {
	if in.questions--; in.all == nil && in.questions >= 0 {
		status, err := in.client.Status(ctx, api.StatusRequest{ID: id, Wait: api.Wait{TimeoutMS: 60_000}})
		return status.Document, err
	}
	if in.all == nil {
		if err := in.list(ctx); err != nil {
			return nil, err
		}
	}
	if doc, found := in.all[id]; found {
		return &doc, nil
	}
	return nil, nil
}

// identify returns the stored version of a document. One that is named after its file takes the file's
// absolute path instead if it had that before, or if a file in another working folder has the relative one.
func (in *inventory) identify(ctx context.Context, path string, doc *api.Document) (*api.Summary, error) {
	held, err := in.find(ctx, doc.ID)
	suffix, namedByFile := strings.CutPrefix(doc.ID, path)
	if err != nil || !namedByFile || suffix != "" && suffix[0] != '#' || filepath.IsAbs(path) || held != nil && held.Source == doc.Source {
		return held, err
	}
	absoluteID := filepath.ToSlash(doc.Source) + suffix
	other, err := in.find(ctx, absoluteID)
	if other == nil && (held == nil || !isAnotherFile(held.Source, doc.Source)) {
		return held, err
	}
	doc.ID = absoluteID
	return other, err
}

// isAnotherFile is false for a source that is gone: then the folder has only moved.
func isAnotherFile(stored, source string) bool {
	_, err := os.Lstat(stored)
	return stored != source && err == nil
}

func (in *inventory) isCurrent(held api.Summary, doc api.Document) bool {
	return !in.busy && !in.unsettled[doc.ID] && !in.unsettled[""] && held.Describes(doc)
}
