package importer

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/braid/braid/client"
)

// removeOrphans deletes what came from the job's paths and was not found there this time. It spares
// the documents of a file or folder that could not be read whole, which may well still be there.
func (j *Job) removeOrphans(ctx context.Context, c *client.Client) (err error) {
	var last uint64
	for id, doc := range j.stored.all {
		ours, doubtful := false, false
		for path := doc.Source; filepath.IsAbs(path) && !ours; path = filepath.Dir(path) {
			if ours, doubtful = slices.Contains(j.roots, path), doubtful || j.flawed[path]; path == filepath.Dir(path) {
				break
			}
		}
		if !ours || doubtful || j.fates[id] != nil {
			continue
		}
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
