// Package importer brings files into a collection, and keeps it in step with a folder.
package importer

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/loader"
)

// A Job is one import. Set its exported fields, and call [Job.Run] once.
type Job struct {
	loader.Options
	// Sync also removes the documents that came from the job's paths, and whose files or records are gone.
	Sync bool
	// Failed is told of each file or document that cannot be stored, one call at a time.
	Failed func(name string, reason error)
	// Prepare, if set, is called before the first document is sent.
	Prepare func() error

	Files []loader.File
	Skips []loader.Skip
	roots []string

	mu      sync.Mutex
	report  Report
	sent    map[uint64]int  // documents, by sequence
	fates   map[string]*int // the count in report that each id went to
	flawed  map[string]bool // the sources that had a failure
	settled atomic.Int64    // documents that need no worker
	stored  *inventory
}

// A Report counts documents.
type Report struct {
	Added, Changed, Unchanged, Removed, Failed int
	// Repeated counts those that a later one in the same import replaced, and Foreign those that replaced one from another file.
	Repeated, Foreign int
	// Orphaned counts those that Sync would remove. It is zero if the job was too small to list the collection.
	Orphaned int
}

// Stored returns how many of the files' documents the collection now holds.
func (r Report) Stored() int { return r.Added + r.Changed + r.Unchanged }

// New finds the files at some paths.
func New(paths ...string) (j *Job, err error) {
	j = &Job{Failed: func(string, error) {}, sent: map[uint64]int{}, fates: map[string]*int{}, flawed: map[string]bool{}}
	for _, path := range paths {
		j.roots = append(j.roots, sourceOf(path))
	}
	j.Files, j.Skips, err = loader.Find(paths...)
	return j, err
}

// sourceOf names a file wherever the command is run from, and by whichever link its folder is reached.
func sourceOf(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working folder
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return strings.ToValidUTF8(path, "\uFFFD")
}

// Run returns once the documents are searchable. Those that fail do not stop the others.
func (j *Job) Run(ctx context.Context, c *client.Client) (_ Report, err error) {
	if j.stored, err = newInventory(ctx, c, j.Sync); err != nil {
		return Report{}, err
	}
	for _, skip := range j.Skips {
		if skip.Unreadable {
			j.fail(skip.Path, sourceOf(skip.Path), errors.New(skip.Reason))
		}
	}
	var stopped error
	last, err := c.PutAll(ctx, j.changed(ctx, &stopped), j.acknowledged)
	if err = cmp.Or(stopped, err); err == nil && last > 0 {
		err = j.await(ctx, c, last)
	}
	if err == nil && j.Sync {
		err = j.removeOrphans(ctx, c)
	} else if err == nil {
		j.report.Orphaned = len(j.orphans())
	}
	return j.report, err
}

// changed yields the documents that the collection does not hold as they are.
func (j *Job) changed(ctx context.Context, stopped *error) iter.Seq[api.Document] {
	prepare := sync.OnceValue(func() error {
		if j.Prepare == nil {
			return nil
		}
		return j.Prepare()
	})
	return func(yield func(api.Document) bool) {
		for _, file := range j.Files {
			source := sourceOf(file.Path)
			for doc, err := range j.ReadFile(file) {
				if err != nil {
					j.fail(file.Path, source, err)
					continue
				}
				doc.Source = source
				wanted, err := j.admit(ctx, file, &doc)
				if wanted && err == nil {
					err = prepare()
				}
				if *stopped = err; err != nil || wanted && !yield(doc) {
					return
				}
			}
		}
	}
}

// admit gives a document its id and its count, and reports whether it has to be sent.
func (j *Job) admit(ctx context.Context, file loader.File, doc *api.Document) (bool, error) {
	held, err := j.stored.identify(ctx, filepath.ToSlash(file.Path), doc)
	j.mu.Lock()
	defer j.mu.Unlock()
	fate := &j.report.Changed
	switch earlier := j.fates[doc.ID]; {
	case earlier != nil:
		j.report.Repeated++
		return true, err
	case held == nil:
		fate = &j.report.Added
	case j.stored.isCurrent(*held, *doc):
		fate = &j.report.Unchanged
		j.settled.Add(1)
	case isAnotherFile(held.Source, doc.Source):
		j.report.Foreign++
	}
	j.fates[doc.ID], *fate = fate, *fate+1
	return fate != &j.report.Unchanged, err
}

func (j *Job) acknowledged(id string, sequence uint64, err error) {
	if err != nil {
		j.retract(id, err)
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sent[sequence]++
}

func (j *Job) await(ctx context.Context, c *client.Client, last uint64) error {
	if err := c.Wait(ctx, last); err != nil {
		return err
	}
	for failure, err := range c.Failures(ctx) {
		if err != nil {
			return err
		}
		if j.sent[failure.Sequence] > 0 {
			j.retract(failure.ID, errors.New(failure.Reason))
		}
	}
	return nil
}

// retract turns a document that was counted as stored into a failure. Its older version, if any, stays.
func (j *Job) retract(id string, reason error) {
	j.mu.Lock()
	if fate := j.fates[id]; fate != nil {
		*fate, j.fates[id] = *fate-1, new(int)
	}
	j.mu.Unlock()
	j.fail(id, "", reason)
}

func (j *Job) fail(name, source string, reason error) {
	j.settled.Add(1)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.report.Failed++
	j.flawed[source] = true
	j.Failed(name, reason)
}

// Done returns about how many documents have been dealt with, given how many writes still wait.
func (j *Job) Done(pending int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	sent := 0
	for _, documents := range j.sent {
		sent += documents
	}
	return int(j.settled.Load()) + sent*max(len(j.sent)-pending, 0)/max(len(j.sent), 1)
}
