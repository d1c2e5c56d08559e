package unigram

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsmap is SentencePiece's table of replacements: a double-array trie whose values point into a list of strings, each ended by a zero.
type charsmap struct {
	trie         []uint32
	replacements string
}

func parseCharsmap(data []byte) (c charsmap, err error) {
	const header = 4
	if len(data) < 2*header || int(binary.LittleEndian.Uint32(data)) > len(data)-header {
		return c, errors.New("the table of replacements is cut short")
	}
	end := header + int(binary.LittleEndian.Uint32(data))
	c.trie, c.replacements = make([]uint32, (end-header)/4), string(data[end:])
	_, err = binary.Decode(data[header:end], binary.LittleEndian, c.trie)
	return c, err
}

func (c charsmap) unit(at uint32) uint32 {
	if int(at) >= len(c.trie) {
		return 0
	}
	return c.trie[at]
}

// lookup returns the replacement for the shortest start of a text that has one.
func (c charsmap) lookup(text string) (string, bool) {
	const leafBit, valueBit = 1 << 8, 1 << 31
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := offset(c.unit(0))
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		unit := c.unit(at)
		if unit&(valueBit|0xFF) != uint32(text[i]) {
			break
		}
		if at ^= offset(unit); unit&leafBit != 0 {
			replacement, _, _ := strings.Cut(c.replacements[min(int(c.unit(at)&^valueBit), len(c.replacements)):], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// normalize replaces a short grapheme whole if it can, and else its characters, as Hugging Face's version does.
func (c charsmap) normalize(text string) string {
	const shortGrapheme = 5
	var out strings.Builder
	for found := graphemes.FromString(text); found.Next(); {
		if replacement, ok := c.lookup(found.Value()); ok && len(found.Value()) <= shortGrapheme {
			out.WriteString(replacement)
			continue
		}
		for _, r := range found.Value() {
			if replacement, ok := c.lookup(string(r)); ok {
				out.WriteString(replacement)
			} else {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}
