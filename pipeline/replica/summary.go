package replica

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/braid/braid/api"
)

// A stored summary is its numbers, its texts after their lengths, and its metadata as JSON. Opening an index
// reads one for every document, and as JSON they took a third of the time.

func summaryTexts(s *api.Summary) [5]*string {
	return [...]*string{&s.ID, &s.Title, &s.Hash, (*string)(&s.Format), &s.Source}
}

func encodeSummary(s api.Summary) []byte {
	data := protowire.AppendVarint(protowire.AppendVarint(nil, uint64(s.Chunks)), s.Sequence)
	for _, text := range summaryTexts(&s) {
		data = protowire.AppendString(data, *text)
	}
	metadata, _ := s.Metadata.MarshalJSON() // it came from JSON
	return append(data, metadata...)
}

func decodeSummary(data []byte, s *api.Summary) error {
	var chunks uint64
	for _, number := range [...]*uint64{&chunks, &s.Sequence} {
		var n int
		if *number, n = protowire.ConsumeVarint(data); n < 0 {
			return errDamagedPayload
		}
		data = data[n:]
	}
	s.Chunks = int(chunks)
	for _, text := range summaryTexts(s) {
		var n int
		if *text, n = protowire.ConsumeString(data); n < 0 {
			return errDamagedPayload
		}
		data = data[n:]
	}
	return s.Metadata.UnmarshalJSON(data)
}
