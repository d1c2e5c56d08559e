package streams

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
)

// formatOne is a record as format 1 stores it. Every later version has to read it.
const formatOne = "\xcc\x00\x00\x00\x04\x00\x00\x00" +
	`{"id":"d","order":{"epoch":1,"sequence":7},"title":"T","format":"markdown","metadata":{"a":1},"hash":"ab",` +
	`"chunks":[{"start":0,"end":4,"headings":["H"],"table_header":"|a|","input":"key-of-the-input-x"}]}` +
	"text" + "\x00\x00\x80\x3f\x00\x00\x00\xc0"

func TestFormatOneIsReadAndWritten(t *testing.T) {
	metadata, err := api.NewMetadata(map[string]int{"a": 1})
	require.NoError(t, err)
	want := &Record{
		ID: "d", Order: Order{Epoch: 1, Sequence: 7}, Title: "T", Format: api.Markdown, Metadata: metadata, Hash: "ab", Text: "text",
		Chunks: []Chunk{{Chunk: chunker.Chunk{End: 4, Headings: []string{"H"}, TableHeader: "|a|"}, Input: "key-of-the-input-x", Vector: []float32{1, -2}}},
	}
	data, err := want.Encode()
	require.NoError(t, err)
	require.Equal(t, formatOne, string(data))
	got, err := DecodeRecord([]byte(formatOne), 2)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func FuzzDecodeRecord(f *testing.F) {
	f.Add([]byte(formatOne))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := DecodeRecord(data, 2)
		if err != nil {
			require.ErrorIs(t, err, errDamagedRecord)
			return
		}
		for _, chunk := range record.Chunks {
			require.LessOrEqual(t, chunk.End, len(record.Text))
			require.Len(t, chunk.Vector, 2)
		}
	})
}
