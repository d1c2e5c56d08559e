package api

import (
	"encoding/base64"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/internal/raw"
)

// An Embedding is a vector on the wire: a list of numbers, or its little-endian float32s in
// base64, as OpenAI's API has it. The second is a third of the size, and twenty times as fast to read.
type Embedding []float32

// MarshalJSON implements [json.Marshaler].
func (e Embedding) MarshalJSON() ([]byte, error) {
	return append(base64.StdEncoding.AppendEncode([]byte{'"'}, raw.Bytes(e)), '"'), nil
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (e *Embedding) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return json.UnmarshalDecode(in, (*[]float32)(e))
	}
	var data []byte
	if err := json.UnmarshalDecode(in, &data); err != nil || len(data)%4 != 0 {
		return BadRequestf(`field %s must be a list of numbers, or float32s in base64`, fieldPath(in.StackPointer()))
	}
	*e = make(Embedding, len(data)/4)
	copy(raw.Bytes(*e), data)
	return nil
}

// ValidateVector refuses a vector that has no direction to compare.
func ValidateVector(field string, vector []float32) error {
	if len(vector) == 0 || len(vector) > MaxDimensions {
		return BadRequestf("field %q has %d dimensions; it must have 1 to %d", field, len(vector), MaxDimensions)
	}
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) {
		return BadRequestf("field %q is all zeros or not finite", field)
	}
	return nil
}
