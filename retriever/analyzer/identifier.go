package analyzer

import (
	"strings"
	"unicode"
)

// separators bind ever more tightly: src/app.max_size is src and app.max_size, then app and max_size.
var separators = []string{"/:@", ".", "_-"}

// word returns the term of a normalized word.
func (s *stemmer) word(written string) Term {
	if isPlain(written) {
		return s.plain(written)
	}
	if core := strings.TrimRight(strings.TrimLeft(written, "-"), "+#"); core != written && core != "" {
		return Term{Text: fold(written), Exact: true, Parts: []Term{s.compound(core)}}
	}
	term := s.compound(written)
	if term.Stop && len(written) > 1 && written == strings.ToUpper(written) {
		return Term{Text: written, Exact: true, Parts: []Term{term}} // IT, WHO
	}
	return term
}

// compound splits a name at its loosest separators, or lacking those where its letter case changes.
func (s *stemmer) compound(written string) Term {
	for _, set := range separators {
		if !strings.ContainsAny(written, set) {
			continue
		}
		// Ordinary words joined by a hyphen or a slash still mean what they say.
		term := Term{Text: fold(written), Exact: strings.ContainsAny(written, "0123456789_.:@")}
		for part := range strings.FieldsFuncSeq(written, func(r rune) bool { return strings.ContainsRune(set, r) }) {
			term.Parts = append(term.Parts, s.compound(part))
		}
		if set == "." && isVersion(term.Text) {
			term.Parts = []Term{s.compound(written[1:])} // v2.10.1 is also written 2.10.1
		}
		return term
	}
	// The whole is stemmed like any word, because that is how loadtenantconfig will arrive.
	term := s.plain(written)
	if humps := splitHumps(written); len(humps) > 1 && !term.Stop {
		term.Exact = true
		for _, hump := range humps {
			term.Parts = append(term.Parts, s.plain(hump))
		}
	}
	return term
}

// splitHumps cuts parseHTTPHeader2 into parse, HTTP, Header and 2. It leaves a hash or a key whole.
func splitHumps(written string) []string {
	const mostHumps = 12
	var humps []string
	runes, start := []rune(written), 0
	for i := 1; i < len(runes); i++ {
		before, here := runes[i-1], runes[i]
		// The s of URLs and IDs starts no word.
		startsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && (runes[i+1] != 's' || i+2 < len(runes))
		if unicode.IsDigit(before) != unicode.IsDigit(here) ||
			unicode.IsUpper(here) && (unicode.IsLower(before) || unicode.IsUpper(before) && startsWord) {
			humps, start = append(humps, string(runes[start:i])), i
		}
		if len(humps) >= mostHumps {
			return nil
		}
	}
	return append(humps, string(runes[start:]))
}

// isPlain is the quick test for most of any English text: a word in lower case, or with a capital.
func isPlain(written string) bool {
	for i := range len(written) {
		if b := written[i]; (b < 'a' || b > 'z') && (i > 0 || b < 'A' || b > 'Z') {
			return false
		}
	}
	return true
}

func isVersion(text string) bool {
	return len(text) > 1 && text[0] == 'v' && '0' <= text[1] && text[1] <= '9'
}
