package loader

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/braid/braid/api"
)

// A File is a file that braid can read. Its Path is also its document's id:
// relative to the working folder if it lies within that, and else absolute.
type File struct{ Path string }

// A Skip is a file in a folder that was left out, and why.
type Skip struct{ Path, Reason string }

// Find lists files, and those in folders, each once. In a folder it passes over hidden names.
func Find(paths ...string) (files []File, skips []Skip, err error) {
	seen := map[string]bool{}
	add := func(path string) {
		if !seen[path] {
			seen[path], files = true, append(files, File{path})
		}
	}
	for _, given := range paths {
		root := canonical(given)
		info, err := os.Stat(root)
		switch {
		case err != nil:
			return nil, nil, err
		case !info.IsDir() && TypeOf(root) == "":
			return nil, nil, fmt.Errorf("%s: %s", given, unsupported)
		case !info.IsDir():
			add(root)
			continue
		}
		// The slash makes the walk enter a root that is a link to a folder.
		err = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
			path = filepath.Clean(path)
			hidden := path != root && strings.HasPrefix(filepath.Base(path), ".")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err != nil:
				return err
			case hidden || entry.IsDir():
			case !entry.Type().IsRegular():
				skips = append(skips, Skip{path, "it is a link or a special file"})
			case TypeOf(path) == "":
				skips = append(skips, Skip{path, unsupported})
			default:
				add(path)
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return files, skips, nil
}

const unsupported = "braid reads .md, .markdown, .mdx, .txt, .text, .jsonl and .ndjson files"

func canonical(path string) string {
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

// Documents yields what the file holds, as [Load] does.
func (f File) Documents() iter.Seq2[api.Document, error] {
	return func(yield func(api.Document, error) bool) {
		file, err := os.Open(f.Path)
		if err != nil {
			yield(api.Document{}, err)
			return
		}
		defer file.Close()
		for doc, err := range Load(filepath.ToSlash(f.Path), TypeOf(f.Path), file) {
			if !yield(doc, err) {
				return
			}
		}
	}
}

// Count returns about how many documents the file holds, without parsing it.
func (f File) Count() int {
	if TypeOf(f.Path) != JSONLines {
		return 1
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return 1
	}
	defer file.Close()
	count := 0
	for _, err := range Lines(Text(file)) {
		if err == nil {
			count++
		}
	}
	return count
}
