package embedder

import (
	"unicode"
)

// estimator sizes chunks where no tokenizer is known. It counts a token for
// each started run of eight letters or digits, and one for any other visible character.
type estimator struct{}

func (estimator) MaxTokens() int { return 512 }

func (estimator) CountTokens(text string) int {
	const lettersPerToken, firstWideScript = 8, 0x2E80
	tokens, run := 0, 0
	for _, r := range text {
		switch {
		case r < firstWideScript && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)):
			if run%lettersPerToken == 0 {
				tokens++
			}
			run++
		case unicode.IsSpace(r):
			run = 0
		default:
			tokens, run = tokens+1, 0
		}
	}
	return tokens
}
