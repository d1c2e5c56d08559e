// Package printable keeps users' text from moving a terminal's cursor, retitling its window or reordering its lines.
package printable

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isActive(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Line returns a text as one line, with such characters replaced.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case isActive(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// JSON escapes those that JSON itself leaves alone. The value stays the same.
func JSON(data []byte) []byte {
	var out []byte
	for {
		at := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && isActive(r) })
		if at < 0 {
			return append(out, data...)
		}
		r, size := utf8.DecodeRune(data[at:])
		out, data = fmt.Appendf(append(out, data[:at]...), `\u%04x`, r), data[at+size:]
	}
}
