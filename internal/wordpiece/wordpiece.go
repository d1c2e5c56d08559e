// Package wordpiece is BERT's tokenizer. It gives the same ids as Hugging Face
// tokenizers, which the Go libraries that exist do not for text beyond ASCII.
package wordpiece

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/internal/special"
)

// A Tokenizer turns text into token ids. It is safe for concurrent use.
type Tokenizer struct {
	normalizer
	starts, continuations map[string]int32 // the pieces that begin a word, and the rest
	longestPiece          int
	longestWord           int
	unknown               int32
	added                 special.Tokens
	readsHan              bool

	first, last int32
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Added      special.Tokens `json:"added_tokens"`
		Normalizer struct {
			Type         string `json:"type"`
			Clean        bool   `json:"clean_text"`
			SplitHan     bool   `json:"handle_chinese_chars"`
			StripAccents *bool  `json:"strip_accents"`
			Lowercase    bool   `json:"lowercase"`
		} `json:"normalizer"`
		PreTokenizer struct {
			Type string `json:"type"`
		} `json:"pre_tokenizer"`
		Model struct {
			Unknown     string           `json:"unk_token"`
			Prefix      string           `json:"continuing_subword_prefix"`
			LongestWord int              `json:"max_input_chars_per_word"`
			Vocabulary  map[string]int32 `json:"vocab"`
		} `json:"model"`
	}
	err := json.Unmarshal(data, &file)
	n, model := file.Normalizer, file.Model
	if err != nil || n.Type != "BertNormalizer" || !n.Clean || file.PreTokenizer.Type != "BertPreTokenizer" || model.Prefix == "" {
		return nil, errors.New("its tokenizer is not BERT's WordPiece")
	}
	t := &Tokenizer{
		normalizer:    normalizer{splitHan: n.SplitHan, lowercase: n.Lowercase, stripAccents: n.Lowercase},
		starts:        model.Vocabulary,
		continuations: map[string]int32{},
		longestWord:   model.LongestWord,
		added:         file.Added,
		readsHan:      readsHan(model.Vocabulary),
	}
	if n.StripAccents != nil {
		t.stripAccents = *n.StripAccents
	}
	for piece, id := range model.Vocabulary {
		t.longestPiece = max(t.longestPiece, len(piece))
		if rest, ok := strings.CutPrefix(piece, model.Prefix); ok {
			t.continuations[rest] = id
		}
	}
	if err := t.added.Validate(); err != nil {
		return nil, err
	}
	for piece, id := range map[string]*int32{model.Unknown: &t.unknown, "[CLS]": &t.first, "[SEP]": &t.last} {
		var found bool
		if *id, found = model.Vocabulary[piece]; !found {
			return nil, fmt.Errorf("its vocabulary lacks %s", piece)
		}
	}
	return t, nil
}

// Frame returns the special tokens around a text.
func (t *Tokenizer) Frame() (first, last int32) { return t.first, t.last }

// Append adds the ids of text to ids, without the frame.
func (t *Tokenizer) Append(ids []int32, text string) []int32 {
	return t.added.Append(ids, text, func(ids []int32, text string) []int32 {
		t.words(text, func(word []byte) { ids = t.appendWord(ids, word) })
		return ids
	})
}

// appendWord covers a word with the longest pieces it can, from the left. A
// word that cannot be covered is one unknown token.
func (t *Tokenizer) appendWord(ids []int32, word []byte) []int32 {
	if len(word) > t.longestWord && utf8.RuneCount(word) > t.longestWord {
		return append(ids, t.unknown)
	}
	mark := len(ids)
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		end := min(len(word), t.longestPiece)
		for ; end > 0; end-- {
			if id, found := pieces[string(word[:end])]; found {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return append(ids[:mark], t.unknown)
		}
		word = word[end:]
	}
	return ids
}
