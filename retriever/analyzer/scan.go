package analyzer

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A word is a range of the text: letters and digits with the punctuation that
// binds them into one name, or else a gram of a script written without spaces.
type word struct {
	start, end int
	gram       bool
}

type class uint8

const (
	other    class = iota
	spaced         // a letter or digit of a script that puts spaces between words
	unspaced       // one of a script that does not
	mark           // belongs to the character before it
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// classAt returns the class and size of the character at i, which may be the end of the text.
func classAt(text string, i int) (class, int) {
	const firstUnspaced = 0x0E00
	if i >= len(text) {
		return other, 0
	}
	if b := text[i]; b < utf8.RuneSelf {
		if 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' {
			return spaced, 1
		}
		return other, 1
	}
	switch r, size := utf8.DecodeRuneInString(text[i:]); {
	case unicode.IsMark(r) || isInvisible(r) || completesSyllable(r):
		return mark, size
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return other, size
	case r >= firstUnspaced && (unicode.In(r, unspacedScripts...) || r == 'ー' || r == 'ｰ'):
		return unspaced, size
	default:
		return spaced, size
	}
}

func scan(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		for i := 0; i < len(text); {
			switch class, size := classAt(text, i); class {
			case spaced:
				end := wordEnd(text, i)
				if !yield(word{start: i - flagLength(text[:i], text[i]), end: end}) {
					return
				}
				i = end + possessiveLength(text, end)
			case unspaced:
				var more bool
				if i, more = grams(text, i, yield); !more {
					return
				}
			default:
				i += size
			}
		}
	}
}

func wordEnd(text string, i int) int {
	for {
		class, size := classAt(text, i)
		if class == spaced || class == mark {
			i += size
			continue
		}
		if size = connectorLength(text[i:]); size > 0 {
			if next, _ := classAt(text, i+size); next == spaced {
				i += size
				continue
			}
		}
		return i + languageSuffixLength(text, i)
	}
}

// connectorLength measures the punctuation that may join two parts of a name.
func connectorLength(text string) int {
	switch {
	case text == "":
		return 0
	case strings.HasPrefix(text, "::"), strings.HasPrefix(text, "__"):
		return 2
	case strings.IndexByte("_-./:@", text[0]) >= 0:
		return 1
	case text[0] == '\\' && len(text) > 1 && strings.IndexByte("_-.", text[1]) >= 0:
		return 2 // escaped for Markdown
	case strings.HasPrefix(text, "\u2010"), strings.HasPrefix(text, "\u2011"):
		return len("\u2010")
	}
	return 0
}

// languageSuffixLength measures the end of C++ or F#.
func languageSuffixLength(text string, i int) int {
	if strings.HasPrefix(text[i:], "++") {
		return 2
	}
	if next, _ := classAt(text, i+1); next != spaced && strings.HasPrefix(text[i:], "#") {
		return 1
	}
	return 0
}

// flagLength measures the dashes of --dry-run or -v, at the end of the text before a word.
func flagLength(before string, first byte) int {
	if first <= '9' || !strings.HasSuffix(before, "-") {
		return 0
	}
	for _, dashes := range []string{`\-\-`, "--", "-"} {
		if rest, ok := strings.CutSuffix(before, dashes); ok && (rest == "" || strings.IndexByte(" \t\n`'\"([|,=*>", rest[len(rest)-1]) >= 0) {
			return len(dashes)
		}
	}
	return 0
}

func possessiveLength(text string, i int) int {
	for _, ending := range []string{"'s", "’s"} {
		if strings.HasPrefix(text[i:], ending) {
			if next, _ := classAt(text, i+len(ending)); next == other {
				return len(ending)
			}
		}
	}
	return 0
}

// grams yields each pair of neighbours in a run of unspaced characters, and
// single ones where one can be a word: in Han, or when it stands alone.
func grams(text string, i int, yield func(word) bool) (end int, more bool) {
	for previous := -1; ; {
		class, size := classAt(text, i)
		if class != unspaced {
			return i, true
		}
		end := i + size
		for class, size = classAt(text, end); class == mark; class, size = classAt(text, end) {
			end += size
		}
		if previous >= 0 && !yield(word{previous, end, true}) {
			return end, false
		}
		r, _ := utf8.DecodeRuneInString(text[i:])
		if (unicode.Is(unicode.Han, r) || previous < 0 && class != unspaced) && !yield(word{i, end, true}) {
			return end, false
		}
		previous, i = i, end
	}
}

// completesSyllable matches the voicing marks of narrow kana, and the later parts of decomposed Hangul.
func completesSyllable(r rune) bool {
	return r == 'ﾞ' || r == 'ﾟ' || '\u1160' <= r && r <= '\u11FF'
}

// isInvisible matches the soft hyphen, the zero-width joiners and Arabic's stretching line.
func isInvisible(r rune) bool {
	return r == '\u00AD' || r == '\u200C' || r == '\u200D' || r == '\u0640'
}

// normalize removes the differences that a reader would not search by, except for letter case.
func normalize(written string, keepAccents bool) string {
	if !strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf || r == '\\' }) {
		return written
	}
	optionalMarks := false // whether the last letter's marks are often left out
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '\\' || isInvisible(r) || optionalMarks && unicode.Is(unicode.Mn, r):
			return -1
		case r == '\u2010':
			return '-'
		case !unicode.IsMark(r):
			optionalMarks = !keepAccents && unicode.In(r, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew)
		}
		return r
	}, norm.NFKD.String(written)))
}
