package analyzer

import (
	"slices"
	"strings"
	"unicode"
)

// A Kind says why a query seeks a term.
type Kind uint8

// The kinds.
const (
	// Word is an ordinary word, or a part of an identifier that the collection lacks.
	Word Kind = iota
	// Identifier is one that the collection holds.
	Identifier
	// Joined is an identifier of the collection that the query spells as separate words: ERR 1042.
	Joined
)

// A Sought is a term of a query, and the text that it comes from.
type Sought struct {
	Term, Written string
	Kind          Kind
}

// Query returns the terms to search for, repeats included. An identifier that
// the collection is known to hold is searched for whole, so that a text with
// only its parts does not compete. Otherwise its parts stand in for it.
func (a *Analyzer) Query(text string, known func(term string) bool) []Sought {
	// In a sentence written in capitals, IT is no more likely to be a name than in lower case.
	const sentence = 3
	shouted := !strings.ContainsFunc(text, unicode.IsLower) && len(strings.Fields(text)) >= sentence

	var terms, stops []Sought
	var choose func(t Term, written string)
	choose = func(t Term, written string) {
		sought := Sought{Term: t.Text, Written: written}
		onlyCapitals := shouted && len(t.Parts) == 1 && t.Parts[0].Stop
		switch {
		case t.Stop:
			stops = append(stops, sought)
			return
		case len(t.Parts) == 0:
			terms = append(terms, sought)
			return
		case onlyCapitals || !known(t.Text):
		case t.Exact:
			sought.Kind = Identifier
			terms = append(terms, sought)
			return
		default:
			terms = append(terms, sought)
		}
		for _, part := range t.Parts {
			choose(part, written)
		}
	}
	tokens := slices.Collect(a.Tokens(text))
	for _, token := range tokens {
		choose(token.Term, text[token.Start:token.End])
	}
	if len(terms) == 0 {
		terms = stops
	}
	return append(terms, joins(text, tokens, known)...)
}

// joins finds the known identifiers that neighbouring words spell: a few words anywhere, or all of a short query.
func joins(text string, tokens []Token, known func(term string) bool) (found []Sought) {
	const fewWords, shortQuery = 3, 10
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = fold(text[token.Start:token.End])
	}
	try := func(from, to int) bool {
		for i := from + 1; i < to; i++ {
			if tokens[i].Start != tokens[i-1].End+1 || text[tokens[i-1].End] != ' ' {
				return false
			}
		}
		before := len(found)
		for _, separator := range []string{"_", "-", "."} {
			if term := strings.Join(words[from:to], separator); known(term) {
				found = append(found, Sought{Term: term, Written: text[tokens[from].Start:tokens[to-1].End], Kind: Joined})
			}
		}
		return len(found) > before
	}
	if len(words) > fewWords && len(words) <= shortQuery && try(0, len(words)) {
		return found
	}
	for from := 0; from < len(words); from++ {
		for to := min(from+fewWords, len(words)); to > from+1; to-- {
			if try(from, to) {
				from = to - 1
				break
			}
		}
	}
	return found
}

// Matcher returns a function that finds, in any text, the tokens that share a term with a query.
func (a *Analyzer) Matcher(query string) func(text string) []Token {
	terms := map[string]bool{}
	for _, known := range []bool{true, false} { // identifiers both whole and by their parts
		for _, sought := range a.Query(query, func(string) bool { return known }) {
			terms[sought.Term] = true
		}
	}
	return func(text string) (matches []Token) {
		for token := range a.Tokens(text) {
			matched := false
			if token.Walk(func(t Term) { matched = matched || terms[t.Text] }); matched {
				matches = append(matches, token)
			}
		}
		return matches
	}
}
