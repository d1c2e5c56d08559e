package analyzer

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
)

const (
	longestTerm     = 200
	rememberedWords = 50_000
)

var stopWords = sync.OnceValue(func() analysis.TokenMap {
	words := analysis.NewTokenMap()
	_ = words.LoadBytes(en.EnglishStopWords) // reads from memory
	return words
})

// A stemmer remembers the words that it has seen, since stemming is most of the cost of analysis.
type stemmer struct{ seen map[string]stem }

type stem struct {
	text string
	stop bool
}

var stemmers = sync.Pool{New: func() any { return &stemmer{seen: map[string]stem{}} }}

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
		found = stemOf(fold(written))
		s.seen[written] = found
	}
	return Term{Text: found.text, Stop: found.stop}
}

func stemOf(folded string) stem {
	if stop := stopWords()[folded]; stop || !isPlain(folded) {
		return stem{folded, stop}
	}
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return stem{text: env.Current()}
}

func fold(written string) string {
	if len(written) > longestTerm {
		written = strings.ToValidUTF8(written[:longestTerm], "")
	}
	if strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(written)
	}
	return strings.Map(unicode.ToLower, written)
}
