package wordpiece

import (
	"unicode"
	"unicode/utf8"
)

// Coverage returns the share of a text's words that are one piece of the vocabulary.
// A model has learnt little about a word that it must spell out.
func (t *Tokenizer) Coverage(text string) float64 {
	var words, whole float64
	t.words(text, func(word []byte) {
		first, _ := utf8.DecodeRune(word)
		if !unicode.IsLetter(first) && !unicode.IsNumber(first) {
			return
		}
		words++
		if _, found := t.starts[string(word)]; found && (t.readsHan || !unicode.Is(unicode.Han, first)) {
			whole++
		}
	})
	if words == 0 {
		return 1
	}
	return whole / words
}

// readsHan tells a vocabulary made for Chinese or Japanese from one that has a few hundred of their characters by chance.
func readsHan(vocabulary map[string]int32) bool {
	const literate = 2000
	characters := 0
	for piece := range vocabulary {
		if first, _ := utf8.DecodeRuneInString(piece); first >= utf8.RuneSelf && unicode.Is(unicode.Han, first) {
			characters++
		}
	}
	return characters >= literate
}
