package loader

import (
	"errors"
	"unicode"
)

var errNoText = errors.New("it holds no text")

// checkExtracted refuses what a file has yielded if that is nothing, or is not writing.
func checkExtracted(text string) error {
	const mostUnreadable = 0.2
	var visible, unreadable float64
	for _, r := range text {
		if !unicode.IsSpace(r) {
			visible++
		}
		if r == unicode.ReplacementChar || unicode.In(r, unicode.Co, unicode.Cc) && !unicode.IsSpace(r) {
			unreadable++
		}
	}
	switch {
	case visible == 0:
		return errNoText
	case unreadable > mostUnreadable*visible:
		return errors.New("its text is unreadable: it is damaged, or its fonts do not say which characters they draw")
	}
	return nil
}
