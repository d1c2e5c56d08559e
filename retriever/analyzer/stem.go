package analyzer

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"golang.org/x/text/cases"
)

const (
	longestTerm     = 200
	rememberedWords = 50_000
)

// A stemmer remembers the words that it has seen, since stemming is most of the cost of analysis.
type stemmer struct {
	*Analyzer
	seen map[string]stem
}

type stem struct {
	text string
	stop bool
}

// plain returns the term of a word without parts.
func (s *stemmer) plain(written string) Term {
	if len(written) > longestTerm {
		return Term{Text: fold(written)}
	}
	found, ok := s.seen[written]
	if !ok {
		if len(s.seen) >= rememberedWords {
			clear(s.seen)
		}
		written = strings.Clone(written) // or the map would keep the whole text alive
		found = s.stemOf(written)
		s.seen[written] = found
	}
	return Term{Text: found.text, Stop: found.stop}
}

func (a *Analyzer) stemOf(written string) stem {
	lower := strings.ToLower(written)
	if a == English {
		lower = fold(written)
	}
	if stop := a.stopWords()[lower]; stop || a == English && !isPlain(lower) {
		return stem{fold(lower), stop}
	}
	env := snowballstem.NewEnv(lower)
	a.stem(env)
	return stem{text: fold(cmp.Or(env.Current(), lower))}
}

// fold takes away letter case and accents.
func fold(written string) string {
	if len(written) > longestTerm {
		written = strings.ToValidUTF8(written[:longestTerm], "")
	}
	if strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return normalize(cases.Fold().String(written), false)
	}
	return strings.Map(unicode.ToLower, written)
}
