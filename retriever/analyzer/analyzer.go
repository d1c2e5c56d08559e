// Package analyzer turns text into the terms of the keyword index.
//
// Words are folded to lower case without accents, and stemmed. An
// identifier such as ERR-1042 or loadTenantConfig gives a term for the whole
// and terms for its parts. Scripts written without spaces give overlapping
// pairs of characters. Stop words are marked, not dropped.
package analyzer

import (
	"iter"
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
func (a *Analyzer) Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		stems, _ := a.stemmers.Get().(*stemmer)
		if stems == nil {
			stems = &stemmer{Analyzer: a, seen: map[string]stem{}}
		}
		defer a.stemmers.Put(stems)
		for word := range scan(text) {
			// Other languages' stemmers need the accents, so there they go afterwards.
			written := normalize(text[word.start:word.end], a != English)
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
