// Package analyzer turns text into the terms of the keyword index.
//
// Words are folded to lower case without accents, and stemmed as English. An
// identifier such as ERR-1042 or loadTenantConfig gives a term for the whole
// and terms for its parts. Scripts written without spaces give overlapping
// pairs of characters. Stop words are marked, not dropped.
package analyzer

import (
	"iter"
	"strings"
	"unicode"
)

// A Term is a word, or an identifier with its parts.
type Term struct {
	Text string
	// Stop marks a word too common to search for, unless a query has no other.
	Stop bool
	// Exact marks a term that means something else than its parts do: ERR-1042, but not high-risk.
	Exact bool
	Parts []Term
}

// Walk visits the term and all its parts.
func (t Term) Walk(visit func(Term)) {
	visit(t)
	for _, part := range t.Parts {
		part.Walk(visit)
	}
}

// A Token is a term and the bytes of the text that it comes from.
type Token struct {
	Term
	Start, End int
}

// Tokens yields the tokens of a text in order.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		stems := stemmers.Get().(*stemmer)
		defer stemmers.Put(stems)
		for word := range scan(text) {
			written := normalize(text[word.start:word.end])
			term := Term{Text: written}
			if !word.gram {
				term = stems.word(written)
			}
			if term.Text != "" && !yield(Token{Term: term, Start: word.start, End: word.end}) {
				return
			}
		}
	}
}

// Query returns the terms to search for, repeats included. An identifier that
// the collection is known to hold is searched for whole, so that a text with
// only its parts does not compete. Otherwise its parts stand in for it.
func Query(text string, known func(term string) bool) []string {
	// In a sentence written in capitals, IT is no more likely to be a name than in lower case.
	const sentence = 3
	shouted := !strings.ContainsFunc(text, unicode.IsLower) && len(strings.Fields(text)) >= sentence

	var terms, stops []string
	var choose func(Term)
	choose = func(t Term) {
		onlyCapitals := shouted && len(t.Parts) == 1 && t.Parts[0].Stop
		switch {
		case t.Stop:
			stops = append(stops, t.Text)
			return
		case len(t.Parts) == 0:
			terms = append(terms, t.Text)
			return
		case !onlyCapitals && known(t.Text):
			if terms = append(terms, t.Text); t.Exact {
				return
			}
		}
		for _, part := range t.Parts {
			choose(part)
		}
	}
	for token := range Tokens(text) {
		choose(token.Term)
	}
	if len(terms) == 0 {
		return stops
	}
	return terms
}
