package streams

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/internal/raw"
)

// A Record is one version of a document, with everything that an index needs, or a tombstone.
//
// It is stored as the lengths of the next two parts (uint32 each), these fields
// as JSON, the text, and the chunks' vectors as float32. Numbers are little-endian.
type Record struct {
	ID      string `json:"id"`
	Order   Order  `json:"order"`
	Deleted bool   `json:"deleted,omitzero"`

	Title    string       `json:"title,omitempty"`
	Format   api.Format   `json:"format,omitempty"`
	Metadata api.Metadata `json:"metadata,omitzero"`
	Hash     string       `json:"hash,omitempty"`
	Source   string       `json:"source,omitempty"`
	Pages    []int        `json:"pages,omitempty"`
	// OwnChunks says that the producer cut the chunks.
	OwnChunks bool    `json:"own_chunks,omitzero"`
	Chunks    []Chunk `json:"chunks,omitempty"`
	Text      string  `json:"-"`
}

// A Chunk is a passage of a record. It has a vector unless the collection is keyword-only.
type Chunk struct {
	chunker.Chunk
	// Input identifies the text that the model embedded, so that the next version
	// can reuse the vector. It is empty if the producer supplied the vector.
	Input  string    `json:"input,omitempty"`
	Vector []float32 `json:"-"`
}

// InputKey returns the [Chunk.Input] of a text.
func InputKey(text string) string { return token(text) }

// Summary describes the record.
func (r *Record) Summary() api.Summary {
	return api.Summary{
		ID: r.ID, Title: r.Title, Metadata: r.Metadata, Hash: r.Hash, Chunks: len(r.Chunks), Sequence: r.Order.Sequence,
		Format: r.Format, Source: r.Source,
	}
}

const recordPrefix = 8

// Encode returns the record as it is stored.
func (r *Record) Encode() ([]byte, error) {
	fields, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	size := recordPrefix + len(fields) + len(r.Text)
	for _, chunk := range r.Chunks {
		size += 4 * len(chunk.Vector)
	}
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, size), uint32(len(fields)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(r.Text)))
	data = append(append(data, fields...), r.Text...)
	for _, chunk := range r.Chunks {
		data = append(data, raw.Bytes(chunk.Vector)...)
	}
	return data, nil
}

var errDamagedRecord = errors.New("the record is damaged")

// DecodeRecord undoes [Record.Encode].
func DecodeRecord(data []byte, dimensions int) (*Record, error) {
	if len(data) < recordPrefix {
		return nil, errDamagedRecord
	}
	fieldsEnd := recordPrefix + int(binary.LittleEndian.Uint32(data))
	textEnd := fieldsEnd + int(binary.LittleEndian.Uint32(data[4:]))
	if textEnd > len(data) {
		return nil, errDamagedRecord
	}
	r := &Record{}
	if err := json.Unmarshal(data[recordPrefix:fieldsEnd], r); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamagedRecord, err)
	}
	r.Text = string(data[fieldsEnd:textEnd])
	outside := func(c Chunk) bool { return c.Start < 0 || c.Start > c.End || c.End > len(r.Text) }
	if len(data)-textEnd != 4*dimensions*len(r.Chunks) || slices.ContainsFunc(r.Chunks, outside) {
		return nil, errDamagedRecord
	}
	vectors := make([]float32, dimensions*len(r.Chunks))
	copy(raw.Bytes(vectors), data[textEnd:])
	for i := range r.Chunks {
		r.Chunks[i].Vector = vectors[i*dimensions:][:dimensions]
	}
	return r, nil
}
