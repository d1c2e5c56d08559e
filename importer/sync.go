package importer

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/braid/braid/client"
)

// orphans returns the listed documents that came from the job's paths and were not found there this time.
// It spares those of a file or folder that could not be read whole, which may well still be there.
func (j *Job) orphans() (ids []string) {
	for id, doc := range j.stored.all {
		if j.fates[id] == nil && j.covers(doc.Source) {
			ids = append(ids, id)
		}
	}
	return ids
}

// covers reports whether a source lies in the job's paths, with no failure on the way up to them.
func (j *Job) covers(source string) bool {
	for path := source; filepath.IsAbs(path) && !j.flawed[path]; path = filepath.Dir(path) {
		if slices.Contains(j.roots, path) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

func (j *Job) removeOrphans(ctx context.Context, c *client.Client) (err error) {
	var last uint64
	for _, id := range j.orphans() {
		if last, err = c.Delete(ctx, id); err != nil {
			return err
		}
		j.report.Removed++
	}
	if last == 0 {
		return nil
	}
	return c.Wait(ctx, last)
}
