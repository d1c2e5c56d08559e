package bert

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/internal/unigram"
	"github.com/braid/braid/internal/wordpiece"
)

// A Tokenizer turns text into a model's token ids. It is safe for concurrent use.
type Tokenizer interface {
	// Append adds the ids of text to ids, without the frame.
	Append(ids []int32, text string) []int32
	// Frame returns the special tokens around a text.
	Frame() (first, last int32)
	// Coverage returns the share of a text's words that the vocabulary knows.
	Coverage(text string) float64
}

// ParseTokenizer reads a tokenizer.json.
func ParseTokenizer(data []byte) (Tokenizer, error) {
	var file struct {
		Model struct {
			Type string `json:"type"`
		} `json:"model"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	switch file.Model.Type {
	case "WordPiece", "": // older files name none
		return wordpiece.Parse(data)
	case "Unigram":
		return unigram.Parse(data)
	}
	return nil, fmt.Errorf("its tokenizer is %q; braid runs WordPiece and Unigram", file.Model.Type)
}
