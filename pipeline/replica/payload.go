package replica

import (
	"encoding/binary"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/chunker"
	"github.com/braid/braid/fusion"
	"github.com/braid/braid/pipeline/streams"
)

// A payload is what the keyword index stores for a slot: a header of fixed size,
// the document's summary in its first slot only, the chunk's place as
// JSON, and the text from the chunk's start up to where the next one starts.
// Opening an index reads the first two; a hit needs the last two.
type payload []byte

// header is the words that a payload starts with.
type header struct {
	version, number        uint64
	fingerprint            fusion.Fingerprint
	summarySize, placeSize uint64
}

func (h *header) words() []*uint64 {
	f := &h.fingerprint
	return []*uint64{&h.version, &h.number, &f.Exact, &f.Facts, &f.Parity, &f.Words, &h.summarySize, &h.placeSize}
}

const headerSize = 8 * 8

// A Passage is a stored chunk.
type Passage struct {
	chunker.Chunk
	Text string
	// gap is the text between this chunk and the next.
	gap string
}

// newPayload encodes one of a record's slots.
func newPayload(entry streams.Entry, number int, fingerprint fusion.Fingerprint) (payload, error) {
	var chunk chunker.Chunk
	if number < len(entry.Chunks) {
		chunk = entry.Chunks[number].Chunk
	}
	end := chunk.End
	if number+1 < len(entry.Chunks) {
		end = max(end, entry.Chunks[number+1].Start)
	}
	place, err := json.Marshal(chunk)
	var summary []byte
	if number == 0 {
		summary = encodeSummary(entry.Summary())
	}
	h := header{entry.Version, uint64(number), fingerprint, uint64(len(summary)), uint64(len(place))}
	p := make(payload, 0, headerSize+len(summary)+len(place)+end-chunk.Start)
	for _, word := range h.words() {
		p = binary.LittleEndian.AppendUint64(p, *word)
	}
	return append(append(append(p, summary...), place...), entry.Text[chunk.Start:end]...), err
}

var errDamagedPayload = errors.New("a stored chunk is damaged")

func (p payload) split() (h header, summary, place, text []byte, err error) {
	if len(p) < headerSize {
		return h, nil, nil, nil, errDamagedPayload
	}
	for i, word := range h.words() {
		*word = binary.LittleEndian.Uint64(p[8*i:])
	}
	rest := p[headerSize:]
	if size := uint64(len(rest)); h.summarySize > size || h.placeSize > size-h.summarySize {
		return h, nil, nil, nil, errDamagedPayload
	}
	return h, rest[:h.summarySize], rest[h.summarySize:][:h.placeSize], rest[h.summarySize+h.placeSize:], nil
}

func (p payload) passage() (Passage, error) {
	var passage Passage
	_, _, place, text, err := p.split()
	if err == nil {
		err = json.Unmarshal(place, &passage.Chunk)
	}
	size := passage.End - passage.Start
	if err != nil || size < 0 || size > len(text) {
		return passage, errDamagedPayload
	}
	passage.Text, passage.gap = string(text[:size]), string(text[size:])
	return passage, nil
}
