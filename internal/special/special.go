// Package special finds a tokenizer's added tokens, such as [SEP] or <s>, which are matched in the raw text.
package special

import (
	"fmt"
	"strings"
)

// A Token is an entry of added_tokens in a tokenizer.json.
type Token struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Normalized bool   `json:"normalized"`
	SingleWord bool   `json:"single_word"`
}

// Tokens are all of a tokenizer's.
type Tokens []Token

const openings = "[<"

// Validate refuses the kinds that would be matched wrongly.
func (all Tokens) Validate() error {
	for _, t := range all {
		if t.Normalized || t.SingleWord || strings.IndexAny(t.Content, openings) != 0 {
			return fmt.Errorf("its tokenizer adds %q, a kind of token that braid does not match", t.Content)
		}
	}
	return nil
}

// Append adds the ids of a text: its added tokens, and what ordinary gives for the text between them.
func (all Tokens) Append(ids []int32, text string, ordinary func(ids []int32, text string) []int32) []int32 {
	for at := 0; ; at++ {
		skip := strings.IndexAny(text[at:], openings)
		if skip < 0 {
			return ordinary(ids, text)
		}
		at += skip
		for _, t := range all {
			if strings.HasPrefix(text[at:], t.Content) {
				ids, text, at = append(ordinary(ids, text[:at]), t.ID), text[at+len(t.Content):], -1
				break
			}
		}
	}
}
