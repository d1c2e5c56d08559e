package bert

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"github.com/braid/braid/internal/raw"
)

// weights is a safetensors file, mapped so that only the rows of the vocabulary in use take memory.
type weights struct {
	file    mmap.MMap
	data    []byte
	tensors map[string]tensorInfo
	err     error // the first failed lookup
}

type tensorInfo struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

func openWeights(path string) (*weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	w := &weights{}
	if w.file, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	if err := w.readHeader(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a safetensors file: %w", path, err), w.close())
	}
	return w, nil
}

func (w *weights) readHeader() error {
	const prefix = 8
	if len(w.file) < prefix || binary.LittleEndian.Uint64(w.file) > uint64(len(w.file)-prefix) {
		return errors.New("it is cut short")
	}
	end := prefix + binary.LittleEndian.Uint64(w.file)
	w.data = w.file[end:]
	return json.Unmarshal(w.file[prefix:end], &w.tensors)
}

// get returns a tensor of the given shape. If there is none it notes the error
// and returns zeros, so that a graph can be written without a check on each line.
func (w *weights) get(name string, shape ...int) []float32 {
	size := 1
	for _, n := range shape {
		size *= n
	}
	tensor, found := w.tensors[name]
	if !found {
		tensor, found = w.tensors["bert."+name] // a model saved with a task head
	}
	start, end := tensor.Offsets[0], tensor.Offsets[1]
	var err error
	switch {
	case !found:
		err = fmt.Errorf("the weights lack %s", name)
	case tensor.Type != "F32":
		err = fmt.Errorf("%s is stored as %s; braid reads F32", name, tensor.Type)
	case !slices.Equal(tensor.Shape, shape):
		err = fmt.Errorf("%s has shape %v, but config.json implies %v", name, tensor.Shape, shape)
	case start < 0 || end > len(w.data) || end-start != 4*size:
		err = fmt.Errorf("%s lies outside the file", name)
	default:
		return raw.Numbers[float32](w.data[start:end])
	}
	if w.err == nil {
		w.err = err
	}
	return make([]float32, size)
}

// release gives back the pages that have been read. The runtime has its own copy of all but the embeddings.
func (w *weights) release() { _ = unix.Madvise(w.file, unix.MADV_DONTNEED) } // only advice

func (w *weights) close() error { return w.file.Unmap() }
