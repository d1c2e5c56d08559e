package endpoint

import (
	"strings"
	"unicode/utf8"
)

// ShortText is a length, in bytes, that no model finds too long.
const ShortText = 100

// Halves cuts a text in two, at white space if there is some near its middle.
func Halves(text string) []string {
	middle := len(text) / 2
	if space := strings.IndexAny(text[middle:middle+middle/4], " \n"); space >= 0 {
		middle += space
	}
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	return []string{text[:middle], text[middle:]}
}
