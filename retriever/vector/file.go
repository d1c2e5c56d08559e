package vector

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/braid/braid/internal/raw"
	"github.com/braid/braid/retriever"
)

// pageSlots is how many vectors one mapping covers. The file grows by adding
// mappings, so those that queries are reading never move.
const pageSlots = 1 << 14

// A table is the vectors, mapped into memory, by slot.
type table struct {
	dimensions int
	pages      []mmap.MMap
}

func (t table) at(slot retriever.Slot) fixed {
	return raw.Numbers[int16](t.pages[slot/pageSlots])[int(slot%pageSlots)*t.dimensions:][:t.dimensions]
}

// prefetch reads a little of each vector. Scoring scattered vectors is nearly
// all waiting for memory, and these reads wait side by side.
//
//go:noinline
func (t table) prefetch(slots []retriever.Slot) (sum int16) {
	const stride = 64 // every other cache line, since the hardware fetches them in pairs
	for _, slot := range slots {
		vector := t.at(slot)
		for i := 0; i < len(vector); i += stride {
			sum += vector[i]
		}
	}
	return sum
}

// A file holds vectors end to end. It is written with system calls
// rather than through its mappings, so that a full disk is an error and not a crash.
type file struct {
	table
	disk  *os.File
	slots int
}

// openFile drops whatever lies beyond the slots that the caller committed.
func openFile(path string, dimensions, slots int) (*file, error) {
	disk, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	f := &file{table: table{dimensions: dimensions}, disk: disk}
	info, err := disk.Stat()
	if err == nil && info.Size() < f.offset(slots) {
		err = fmt.Errorf("%s has %d bytes of the %d committed", path, info.Size(), f.offset(slots))
	}
	if err == nil {
		err = f.resize(slots)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *file) offset(slot int) int64 { return int64(slot) * 2 * int64(f.dimensions) }

func (f *file) resize(slots int) error {
	if err := f.disk.Truncate(f.offset(slots)); err != nil {
		return err
	}
	for len(f.pages)*pageSlots < slots {
		page, err := mmap.MapRegion(f.disk, int(f.offset(pageSlots)), mmap.RDONLY, 0, f.offset(len(f.pages)*pageSlots))
		if err != nil {
			return err
		}
		f.pages = append(f.pages, page)
	}
	f.slots = slots
	return nil
}

// write takes one system call for a run of neighbouring slots.
func (f *file) write(entries []Entry) error {
	run := bufio.NewWriterSize(nil, min(int(f.offset(len(entries))), 1<<20))
	for i, entry := range entries {
		if len(entry.Vector) != f.dimensions {
			return fmt.Errorf("a vector has %d dimensions, and the index %d", len(entry.Vector), f.dimensions)
		}
		if i == 0 || entry.Slot != entries[i-1].Slot+1 {
			if err := run.Flush(); err != nil {
				return err
			}
			run.Reset(io.NewOffsetWriter(f.disk, f.offset(int(entry.Slot))))
		}
		_, _ = run.Write(raw.Bytes(newFixed(entry.Vector))) // Flush reports it
	}
	return run.Flush()
}

func (f *file) close() error {
	errs := []error{f.disk.Close()}
	for _, page := range f.pages {
		errs = append(errs, page.Unmap())
	}
	return errors.Join(errs...)
}
