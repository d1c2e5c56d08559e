package loader

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// A Skip is a file or folder that was left out, and why.
type Skip struct {
	Path, Reason string
	// Unreadable marks a folder whose files are unknown.
	Unreadable bool
}

const unsupported = "braid reads " + knownFormats

// Find lists files, and those in folders, each once. In a folder it passes
// over hidden names, what a .gitignore names, and links, which may lead out of it.
func Find(paths ...string) ([]File, []Skip, error) {
	f := finder{seen: map[string]bool{}}
	for _, given := range paths {
		root := Canonical(given)
		switch info, err := os.Stat(root); {
		case err != nil:
			return nil, nil, err
		case info.IsDir():
			f.walk(root)
		case TypeOf(root) == "":
			return nil, nil, fmt.Errorf("%s: %s", given, unsupported)
		default:
			f.add(root)
		}
	}
	return f.files, f.skips, nil
}

type finder struct {
	files []File
	skips []Skip
	seen  map[string]bool
}

func (f *finder) add(path string) {
	if !f.seen[path] {
		f.seen[path], f.files = true, append(f.files, File{path})
	}
}

func (f *finder) walk(root string) {
	rules, base := inheritedRules(root)
	// The slash makes the walk enter a root that is a link to a folder.
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error { // which returns no error
		path = filepath.Clean(path)
		within, _ := filepath.Rel(root, path)
		name, reason := filepath.ToSlash(filepath.Join(base, within)), ""
		switch {
		case err != nil:
			reason = err.Error()
		case path != root && strings.HasPrefix(entry.Name(), "."):
		case path != root && rules.MatchPath(name, entry.IsDir()):
			reason = "a .gitignore names it"
		case entry.IsDir():
			rules.AddFromFile(filepath.Join(path, ".gitignore"), strings.TrimSuffix(name, "."))
			return nil
		case !entry.Type().IsRegular():
			reason = "it is a link or a special file"
		case TypeOf(path) == "":
			reason = unsupported
		default:
			f.add(path)
		}
		if reason != "" {
			f.skips = append(f.skips, Skip{path, reason, err != nil})
		}
		if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// inheritedRules returns those of the folders above one, up to the top of its repository, and its
// path from there. A folder that they ignore has been asked for all the same, and inherits none.
func inheritedRules(folder string) (*gitignore.Matcher, string) {
	absolute, _ := filepath.Abs(folder)
	var above []string
	for top := absolute; !exists(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return &gitignore.Matcher{}, "."
		}
		above = append(above, filepath.Dir(top))
	}
	rules, base := &gitignore.Matcher{}, "."
	for _, parent := range slices.Backward(above) {
		within, _ := filepath.Rel(above[len(above)-1], parent)
		base, _ = filepath.Rel(above[len(above)-1], absolute)
		rules.AddFromFile(filepath.Join(parent, ".gitignore"), strings.TrimSuffix(filepath.ToSlash(within), "."))
	}
	if base != "." && rules.MatchPath(filepath.ToSlash(base), true) {
		return &gitignore.Matcher{}, "."
	}
	return rules, base
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Canonical spells a path relative to the working folder if it lies within that, and else absolute.
func Canonical(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, absolute); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return absolute
}
