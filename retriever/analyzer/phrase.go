package analyzer

import (
	"regexp"
	"slices"
)

// A Phrase is words that must follow each other.
type Phrase struct {
	Written string
	Terms   []string
}

var quoted = regexp.MustCompile(`["“„«]([^"“”„«»]*)["”“»]`)

// Phrases returns what a query puts in double quotes. A quote that is not closed is only punctuation.
func (a *Analyzer) Phrases(query string) (phrases []Phrase) {
	for _, match := range quoted.FindAllStringSubmatch(query, -1) {
		if terms := a.words(match[1]); len(terms) > 0 {
			phrases = append(phrases, Phrase{Written: match[1], Terms: terms})
		}
	}
	return phrases
}

// Holds reports whether a text has every one of the phrases, whatever their letter case, endings and punctuation.
func (a *Analyzer) Holds(text string, phrases []Phrase) bool {
	words := a.words(text)
	return !slices.ContainsFunc(phrases, func(p Phrase) bool {
		for i := 0; i+len(p.Terms) <= len(words); i++ {
			if slices.Equal(words[i:i+len(p.Terms)], p.Terms) {
				return false
			}
		}
		return true
	})
}

// words returns a text's smallest terms, in order.
func (a *Analyzer) words(text string) (words []string) {
	for token := range a.Tokens(text) {
		token.Walk(func(t Term) {
			if len(t.Parts) == 0 {
				words = append(words, t.Text)
			}
		})
	}
	return words
}
