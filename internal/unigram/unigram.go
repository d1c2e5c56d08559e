// Package unigram is SentencePiece's Unigram tokenizer, as XLM-R and its descendants use it. It gives the same ids as Hugging Face tokenizers.
package unigram

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/internal/special"
)

// wordStart stands for the space before a word.
const wordStart = "▁"

// A Tokenizer turns text into token ids. It is safe for concurrent use.
type Tokenizer struct {
	charsmap     charsmap
	pieces       map[string]piece
	longestPiece int
	unknown      piece
	added        special.Tokens
}

type piece struct {
	id    int32
	score float64 // a log probability
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	type step struct {
		Type string `json:"type"`
	}
	var file struct {
		Added      special.Tokens `json:"added_tokens"`
		Normalizer struct {
			Charsmap []byte `json:"precompiled_charsmap"`
		} `json:"normalizer"`
		PreTokenizer struct {
			Steps []step `json:"pretokenizers"`
		} `json:"pre_tokenizer"`
		Model struct {
			Unknown    int32    `json:"unk_id"`
			Vocabulary [][2]any `json:"vocab"`
		} `json:"model"`
	}
	err := json.Unmarshal(data, &file)
	t := &Tokenizer{pieces: make(map[string]piece, len(file.Model.Vocabulary)), added: file.Added, unknown: piece{id: file.Model.Unknown}}
	if err == nil {
		t.charsmap, err = parseCharsmap(file.Normalizer.Charsmap)
	}
	const unknownPenalty = 10
	for id, entry := range file.Model.Vocabulary {
		text, _ := entry[0].(string)
		score, _ := entry[1].(float64)
		t.pieces[text], t.longestPiece = piece{int32(id), score}, max(t.longestPiece, len(text))
		t.unknown.score = min(t.unknown.score, score-unknownPenalty)
	}
	_, framed := t.pieces["</s>"]
	if err != nil || !framed || !slices.Equal(file.PreTokenizer.Steps, []step{{"WhitespaceSplit"}, {"Metaspace"}}) {
		return nil, errors.New("its Unigram tokenizer is not XLM-R's, with a precompiled normalizer and words split at white space")
	}
	return t, t.added.Validate()
}

// Frame returns the special tokens around a text.
func (t *Tokenizer) Frame() (first, last int32) { return t.pieces["<s>"].id, t.pieces["</s>"].id }

// Append adds the ids of text to ids, without the frame.
func (t *Tokenizer) Append(ids []int32, text string) []int32 {
	return t.added.Append(ids, text, func(ids []int32, text string) []int32 {
		for field := range strings.FieldsFuncSeq(t.charsmap.normalize(text), unicode.IsSpace) {
			for word := range strings.SplitSeq(strings.TrimPrefix(field, wordStart), wordStart) {
				ids = t.appendWord(ids, wordStart+word)
			}
		}
		return ids
	})
}

// appendWord adds the likeliest pieces that cover a word, by Viterbi's algorithm. Unknown characters in a row are one token.
func (t *Tokenizer) appendWord(ids []int32, word string) []int32 {
	type path struct {
		piece     // the last one, with the score of the whole path
		start int // of that piece
	}
	best := slices.Repeat([]path{{piece: piece{score: math.Inf(-1)}}}, len(word)+1)
	best[0].score = 0
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		for end := start + size; end <= min(len(word), start+t.longestPiece); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			p, known := t.pieces[word[start:end]]
			if !known && end == start+size {
				p, known = t.unknown, true
			}
			if score := best[start].score + p.score; known && score > best[end].score {
				best[end] = path{piece{p.id, score}, start}
			}
		}
	}
	first := len(ids)
	for end := len(word); end > 0; end = best[end].start {
		if id := best[end].id; id != t.unknown.id || len(ids) == first || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}

// Coverage returns the share of a text's words without an unknown character. A
// vocabulary for a hundred languages has few whole words, so pieces say nothing against it.
func (t *Tokenizer) Coverage(text string) float64 {
	words, known := strings.Fields(text), 0.0
	for _, word := range words {
		if !slices.Contains(t.Append(nil, word), t.unknown.id) {
			known++
		}
	}
	return known / float64(max(len(words), 1))
}
