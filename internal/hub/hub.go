// Package hub reads a model's files from a folder, or from the Hugging Face Hub
// through the cache that Hugging Face's own clients use.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Progress is told when a download starts, or resumes at done bytes. It returns
// a function to call with the running total, and one to call at the end.
type Progress func(name string, done, total int64) (advance func(done int64), finish func())

// Start calls p, which may be nil.
func (p Progress) Start(name string, done, total int64) (advance func(done int64), finish func()) {
	if p == nil {
		return func(int64) {}, func() {}
	}
	return p(name, done, total)
}

// A Repo is one model, at one revision.
type Repo struct {
	folder string // a local model, or else the model's place in the cache
	remote *remote
	commit string
}

var (
	repoName   = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Locate splits a model's name from its @revision, and makes a folder's path absolute.
func Locate(model string) (name, revision string) {
	if info, err := os.Stat(model); err == nil && info.IsDir() {
		if folder, err := filepath.Abs(model); err == nil {
			return folder, ""
		}
	}
	name, revision, _ = strings.Cut(model, "@")
	return name, revision
}

// Open finds a model by folder, or by its name on the Hub and a revision, which
// defaults to main. A revision that is in the cache is used without asking the Hub.
func Open(ctx context.Context, name, revision string, progress Progress) (*Repo, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return &Repo{folder: name}, nil
	}
	revision = cmp.Or(revision, "main")
	if !repoName.MatchString(name) || !filepath.IsLocal(revision) {
		return nil, fmt.Errorf("%q is neither a folder nor a model name such as owner/model", name)
	}
	home, err := homeFolder()
	if err != nil {
		return nil, err
	}
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub"))
	r := &Repo{
		folder: filepath.Join(cache, "models--"+strings.ReplaceAll(name, "/", "--")),
		remote: newRemote(name, home, progress),
		commit: revision,
	}
	if !commitHash.MatchString(revision) {
		r.commit, err = r.resolve(ctx, revision)
	}
	return r, err
}

// Commit returns the revision as a commit hash. A folder has none.
func (r *Repo) Commit() string { return r.commit }

// Path returns where a file of the model is on disk, after downloading it if
// need be. The error is [fs.ErrNotExist] if the model has no such file.
func (r *Repo) Path(ctx context.Context, file string) (string, error) {
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("file %q lies outside the model", file)
	}
	if r.remote == nil {
		path := filepath.Join(r.folder, file)
		_, err := os.Stat(path)
		return path, err
	}
	path := filepath.Join(r.folder, "snapshots", r.commit, file)
	absent := filepath.Join(r.folder, ".no_exist", r.commit, file)
	switch {
	case exists(path):
		return path, nil
	case exists(absent):
		return "", fmt.Errorf("%s: %w", file, fs.ErrNotExist)
	}
	info, err := r.remote.stat(ctx, r.commit, file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(err, writeFile(absent, "")) // so that an offline run knows too
	}
	if err != nil {
		return "", err
	}
	blob := filepath.Join(r.folder, "blobs", info.etag)
	if err := r.remote.download(ctx, info, blob); err != nil {
		return "", fmt.Errorf("download %s: %w", file, err)
	}
	return path, link(blob, path)
}

// ReadFile returns the contents of a file of the model.
func (r *Repo) ReadFile(ctx context.Context, file string) ([]byte, error) {
	path, err := r.Path(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// ReadJSON decodes a file of the model.
func (r *Repo) ReadJSON(ctx context.Context, file string, v any) error {
	data, err := r.ReadFile(ctx, file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (r *Repo) resolve(ctx context.Context, branch string) (string, error) {
	ref := filepath.Join(r.folder, "refs", branch)
	if commit, err := os.ReadFile(ref); err == nil && commitHash.Match(commit) {
		return string(commit), nil
	}
	info, err := r.remote.stat(ctx, branch, "config.json")
	if err != nil {
		return "", err
	}
	if !commitHash.MatchString(info.commit) {
		return "", fmt.Errorf("the hub gave no commit for revision %q", branch)
	}
	return info.commit, writeFile(ref, info.commit)
}

func homeFolder() (string, error) {
	if home := os.Getenv("HF_HOME"); home != "" {
		return home, nil
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "huggingface"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "huggingface"), err
}

func offline() bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE")))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func link(blob, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
