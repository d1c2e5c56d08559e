package loader

import (
	"iter"
	"os"
	"path/filepath"

	"github.com/braid/braid/api"
)

// A File is a file that braid can read. Its Path is also its document's id:
// relative to the working folder if it lies within that, and else absolute.
type File struct{ Path string }

// Documents yields what the file holds, by convention.
func (f File) Documents() iter.Seq2[api.Document, error] { return Options{}.ReadFile(f) }

// ReadFile yields what a file holds, as [Options.Load] does.
func (o Options) ReadFile(f File) iter.Seq2[api.Document, error] {
	return func(yield func(api.Document, error) bool) {
		file, err := os.Open(f.Path)
		if err != nil {
			yield(api.Document{}, err)
			return
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > maxRecordsBytes && TypeOf(f.Path) != JSONLines {
			yield(api.Document{}, tooLarge(maxRecordsBytes))
			return
		}
		o.Load(filepath.ToSlash(f.Path), TypeOf(f.Path), file)(yield)
	}
}

// Count returns about how many documents the file holds, without parsing it.
func (f File) Count() int {
	mediaType := TypeOf(f.Path)
	if mediaType != JSONLines && mediaType != CSV {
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
