package analyzer_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/braid/braid/retriever/analyzer"
)

func terms(text string) (all []string) {
	for token := range analyzer.English.Tokens(text) {
		token.Walk(func(t analyzer.Term) { all = append(all, t.Text) })
	}
	return all
}

func sought(text string, known func(string) bool) (all []string) {
	for _, s := range analyzer.English.Query(text, known) {
		all = append(all, s.Term)
	}
	return all
}

func TestLanguages(t *testing.T) {
	for language, forms := range map[string][]string{
		"de": {"die Häuser", "Haus"}, "fr": {"les données publiées", "donnée publiée"}, "es": {"las canciones", "canción"},
		"ru": {"поставками", "поставка"}, "ar": {"الكتاب", "كِتَاب"}, "none": {"Café", "cafe"},
	} {
		a, err := analyzer.For(language)
		require.NoError(t, err)
		terms := func(text string) (all []string) {
			for _, s := range a.Query(text, func(string) bool { return false }) {
				all = append(all, s.Term)
			}
			return all
		}
		require.NotEmpty(t, terms(forms[0]))
		require.Equal(t, terms(forms[0]), terms(forms[1]), language)
	}
	_, err := analyzer.For("german")
	require.ErrorContains(t, err, "ar, da, de")
}

func TestPhrases(t *testing.T) {
	phrases := analyzer.English.Phrases(`"state of the art" or “max retries” 5" "`)
	require.Len(t, phrases, 2)
	require.True(t, analyzer.English.Holds("State-of-the-art: set max_retry.", phrases))
	require.False(t, analyzer.English.Holds("the state of art: set max_retry", phrases))
	require.False(t, analyzer.English.Holds("state of the art retries max", phrases))
}

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"The user's retries, failed.": "the user retri fail",
		"ERR-1042":                    "err-1042 err 1042",
		"max_retry_count":             "max_retry_count max retri count",
		`max\_retry\_count`:           "max_retry_count max retri count",
		"loadTenantConfig()":          "loadtenantconfig load tenant config",
		"parseHTTPHeader2 URLs":       "parsehttpheader2 pars http header 2 url",
		"v2.10.1":                     "v2.10.1 2.10.1 2 10 1",
		"`--dry-run` -v well--known":  "--dry-run dry-run dri run -v v well known",
		"C++ C# C.":                   "c++ c c# c c",
		"src/app.max_size":            "src/app.max_size src app.max_size app max_size max size",
		"std::vector _emphasis_":      "std::vector std vector emphasi",
		"IT it":                       "IT it it",
		"Café STRAẞE ｆｕｌｌ ﬁle co\u00adop": "cafe strass full file coop",
		"Срок Όροι εγγύησης":              "срок οροι εγγυησησ",
		"重置API密码":                         "重 重置 置 api 密 密码 码",
		"ﾊﾟｽﾜｰﾄﾞ":                         "パス スワ ワー ード",
		"كِتَاب":                          "كتاب",
		"{code}: [2] \"x\"":               "code 2 x",
	} {
		require.Equal(t, want, strings.Join(terms(text), " "), text)
	}
}

func TestQueryTerms(t *testing.T) {
	known := func(term string) bool {
		return slices.Contains([]string{"err-1042", "high-risk", "max_size", "is_open", "IT", "TO"}, term)
	}
	for text, want := range map[string]string{
		"the ERR-1042":   "err-1042",
		"ERR 1042 again": "err 1042 err-1042",
		"file is open":   "file open is_open",
		"ERR, 1042":      "err 1042",
		"ERR-9999":       "err 9999",
		"high-risk":      "high-risk high risk",
		"cfg.max_size":   "cfg max_size",
		"IT helpdesk":    "IT helpdesk",
		"WHO":            "who",
		"HOW TO RESTART": "restart",
		"of the":         "of the",
		"?!":             "",
	} {
		require.Equal(t, want, strings.Join(sought(text, known), " "), text)
	}
}

// checkFindsItself holds for any text: offsets are sound, and a query asks only for terms that the same text is indexed under.
func checkFindsItself(t require.TestingT, text string) {
	indexed, start := map[string]bool{}, 0
	for token := range analyzer.English.Tokens(text) {
		require.True(t, start <= token.Start && token.Start < token.End && token.End <= len(text))
		require.True(t, utf8.ValidString(text[token.Start:token.End]))
		start = token.Start
		token.Walk(func(term analyzer.Term) {
			require.True(t, term.Text != "" && utf8.ValidString(term.Text), "%q", term.Text)
			indexed[term.Text] = true
		})
	}
	for _, known := range []bool{true, false} {
		for _, term := range sought(text, func(term string) bool { return known && indexed[term] }) {
			require.True(t, indexed[term], term)
		}
	}
	require.Equal(t, len(indexed) > 0, len(sought(text, func(term string) bool { return indexed[term] })) > 0)
}

func TestAnyTextFindsItselfInAnyNormalForm(t *testing.T) {
	fragments := rapid.SampledFrom([]string{"load", "Config", "IT", "the", "42", "v", "-", "--", "_", ".", "/", "::", "++", "#", "'s", " ", `\`, "é", "密", "ー", "ภา", "й", "한"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(fragments).Draw(t, "text"), "")
		checkFindsItself(t, text)
		require.Equal(t, terms(text), terms(norm.NFD.String(text)))
	})
}

func FuzzTokens(f *testing.F) {
	f.Add("--dry-run v2.10.1 C++ 如何重置 ½ ﷺ \xff")
	f.Fuzz(func(t *testing.T, text string) { checkFindsItself(t, text) })
}
