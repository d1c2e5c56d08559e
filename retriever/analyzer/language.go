package analyzer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/fi"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/sv"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
)

// DefaultLanguage is that of a collection that names none.
const DefaultLanguage = "en"

// English is the analyzer of [DefaultLanguage].
var English = newAnalyzer(english.Stem, en.EnglishStopWords)

var languages = map[string]*Analyzer{
	DefaultLanguage: English,
	"none":          newAnalyzer(func(*snowballstem.Env) bool { return true }, nil),

	"ar": newAnalyzer(arabic.Stem, ar.ArabicStopWords),
	"da": newAnalyzer(danish.Stem, da.DanishStopWords),
	"de": newAnalyzer(german.Stem, de.GermanStopWords),
	"es": newAnalyzer(spanish.Stem, es.SpanishStopWords),
	"fi": newAnalyzer(finnish.Stem, fi.FinnishStopWords),
	"fr": newAnalyzer(french.Stem, fr.FrenchStopWords),
	"hu": newAnalyzer(hungarian.Stem, hu.HungarianStopWords),
	"it": newAnalyzer(italian.Stem, it.ItalianStopWords),
	"nl": newAnalyzer(dutch.Stem, nl.DutchStopWords),
	"no": newAnalyzer(norwegian.Stem, no.NorwegianStopWords),
	"pt": newAnalyzer(portuguese.Stem, pt.PortugueseStopWords),
	"ro": newAnalyzer(romanian.Stem, ro.RomanianStopWords),
	"ru": newAnalyzer(russian.Stem, ru.RussianStopWords),
	"sv": newAnalyzer(swedish.Stem, sv.SwedishStopWords),
	"tr": newAnalyzer(turkish.Stem, tr.TurkishStopWords),
}

// An Analyzer knows one language's stems and stop words. It is safe for concurrent use.
type Analyzer struct {
	stem      func(*snowballstem.Env) bool
	stopWords func() analysis.TokenMap
	stemmers  sync.Pool
}

func newAnalyzer(stem func(*snowballstem.Env) bool, stopList []byte) *Analyzer {
	return &Analyzer{stem: stem, stopWords: sync.OnceValue(func() analysis.TokenMap {
		words := analysis.NewTokenMap()
		_ = words.LoadBytes(stopList) // reads from memory
		return words
	})}
}

// For returns the analyzer of a language, by its two-letter code. The language "none" leaves words as they are.
func For(language string) (*Analyzer, error) {
	if a, found := languages[cmp.Or(language, DefaultLanguage)]; found {
		return a, nil
	}
	return nil, fmt.Errorf("language %q is not one of %s", language, strings.Join(slices.Sorted(maps.Keys(languages)), ", "))
}
