package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/braid/braid/api"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}

func folderSize(folder string) (size int) {
	check(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += int(must(entry.Info()).Size())
		}
		return err
	}))
	return size
}

func reportSize(n *node, docs []api.Document, heap int) {
	text := 0
	for _, doc := range docs {
		text += len(doc.Text)
	}
	fmt.Printf("bytes a passage: text %d, streams %d, indexes %d, heap %d\n", text/len(docs),
		folderSize(filepath.Join(n.folder, "nats"))/len(docs), folderSize(filepath.Join(n.folder, "index"))/len(docs), heap/len(docs))
}
