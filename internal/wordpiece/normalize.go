package wordpiece

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// normalizer is Hugging Face's BertNormalizer and BertPreTokenizer in one pass.
type normalizer struct {
	splitHan, lowercase, stripAccents bool
}

// words calls emit with each normalized word. Punctuation marks and Han
// characters are words of their own. emit must not keep its argument.
func (n normalizer) words(text string, emit func(word []byte)) {
	word := make([]byte, 0, 64)
	flush := func() {
		if len(word) > 0 {
			emit(word)
			word = word[:0]
		}
	}
	add := func(r rune) {
		if n.lowercase {
			if r == 'İ' {
				word, r = append(word, 'i'), '\u0307' // the one letter whose lower case is two
			}
			r = unicode.ToLower(r)
		}
		alone := isPunctuation(r) || n.splitHan && isHan(r)
		if alone {
			flush()
		}
		word = utf8.AppendRune(word, r)
		if alone {
			flush()
		}
	}
	for _, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			word = append(word, byte(r))
		case isDropped(r):
		case unicode.IsSpace(r):
			flush()
		case r < utf8.RuneSelf || !n.stripAccents:
			add(r)
		default:
			for _, part := range norm.NFD.String(string(r)) {
				if !isAccent(part) {
					add(part)
				}
			}
		}
	}
	flush()
}

// The reference classifies characters by Unicode 8, so later ones belong to no
// class, and the few that have changed class since keep their old one.
var unicode8 = rangetable.Assigned("8.0.0")

const (
	onceAccents     = "\u1734"
	oncePunctuation = "\u166D\U000111C9"
	newAccents      = "\u1885\u1886\uA9BD\U000111C9"
)

func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r)
}

func isAccent(r rune) bool {
	return strings.ContainsRune(onceAccents, r) ||
		unicode.Is(unicode.Mn, r) && unicode.Is(unicode8, r) && !strings.ContainsRune(newAccents, r)
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return strings.ContainsRune(oncePunctuation, r) || unicode.IsPunct(r) && unicode.Is(unicode8, r)
}

func isHan(r rune) bool { return r >= 0x3400 && unicode.Is(han, r) }

// han is the reference's own list of blocks, which differs from Unicode's Han script.
var han = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}
