package web_test

import (
	"flag"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/internal/browser"
	"github.com/braid/braid/loader"
	"github.com/braid/braid/web"
)

var screenshots = flag.String("screenshots", "", "folder to save pictures of the page in")

func support(t *testing.T) (docs []api.Document) {
	files, _, err := loader.Find("../examples/support")
	require.NoError(t, err)
	for _, file := range files {
		for doc, err := range file.Documents() {
			require.NoError(t, err)
			doc.ID = filepath.Base(doc.ID)
			doc.Metadata, err = api.NewMetadata(map[string]string{"file": doc.ID})
			require.NoError(t, err)
			docs = append(docs, doc)
		}
	}
	return docs
}

// order is an expression for the passages of one list.
func order(list string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(".list.%s .card")].map((card) => card.dataset.key).join(" ")`, list)
}

// set changes a control as a user would.
func set(tab *browser.Tab, id, value string) {
	tab.Eval(fmt.Sprintf(`Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event("input"))`, id, value))
}

func (s *site) order(q api.Query) string {
	q.Log = new(false)
	reply, err := s.Query(s.Context(), q)
	require.NoError(s, err)
	var keys []string
	for _, hit := range reply.Hits {
		keys = append(keys, fmt.Sprint(hit.Chunk, "#", hit.ID))
	}
	return "^" + strings.Join(keys, " ") + "$"
}

func TestThePageShowsEachRankingAndFollowsItsSettings(t *testing.T) {
	const query = "charged twice, can I get my money back?"
	s, tab := newSite(t, open, support(t)...), browser.Open(t)
	tab.Do(chromedp.Navigate(s.url))
	tab.AwaitText("#size", "7 documents")
	tab.Press(query + kb.Enter)
	tab.Await(order("fused"), s.order(api.Query{Text: query}))
	tab.Await(order("keyword"), s.order(api.Query{Text: query, Mode: api.Keyword}))
	tab.Await(order("vector"), s.order(api.Query{Text: query, Mode: api.Vector}))
	tab.AwaitText(".keyword .card mark", "(?i)can|money")
	tab.AwaitText("#weights", "auto.*stands out")
	tab.AwaitText("#stages", "embedding")
	require.Equal(t, "true", tab.Eval(`[...document.querySelectorAll(".fused .card")].every(({dataset: {key}}) => {
		const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.dataset.key === key).length;
		return all("path") === all(".card") - 1;
	})`), "a line joins each passage to its place in the other lists")

	set(tab, "method", "rrf")
	set(tab, "k", "1")
	set(tab, "balance", "-2")
	changed := s.order(api.Query{Text: query, Fusion: api.Fusion{K: new(1.0), Weights: api.Sides[float64]{Keyword: new(4.0)}}})
	require.NotEqual(t, s.order(api.Query{Text: query}), changed)
	tab.Await(order("fused"), changed)
	tab.Do(chromedp.Navigate(tab.Eval("location.href")))
	tab.Await(order("fused"), changed)

	set(tab, "rerank", "on")
	tab.AwaitText(".list.reranked h2", "reranked10 of")
	tab.Do(chromedp.SendKeys("#filter", `{"file": "billing-faq.md"}`+kb.Enter))
	tab.Await(order("vector"), `^(\d#billing-faq.md ?)+$`)
	tab.Do(chromedp.SendKeys("#why", "retry-policy.md"+kb.Enter))
	tab.AwaitText("#verdict", `filtered out.*with \{"filter":null\} it is hit`)
	set(tab, "filter", `{"file": {"$like": 1}}`)
	tab.Press(kb.Enter)
	tab.AwaitText("#notice", `\$like`)
	require.Equal(t, "true", tab.Eval(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`))
}

func TestThePageWorksByKeyboardAndBuildsAJudgedSet(t *testing.T) {
	s, tab := newSite(t, open, support(t)...), browser.Open(t)
	const focused = "document.activeElement.dataset.place"
	tab.Do(chromedp.Navigate(s.url + "?q=ERR-1042"))
	tab.AwaitText(".card", "1042")
	for range 20 {
		if tab.Eval(focused) != "undefined" {
			break
		}
		tab.Press(kb.Tab)
	}
	tab.Press(kb.ArrowDown)
	second := strings.Fields(tab.Eval(order("keyword")))[1]
	tab.Await(focused, "keyword "+second)
	tab.Press(kb.ArrowRight + "r" + kb.Enter)
	tab.AwaitText(".chunk.current", "ERR-1042")
	tab.Press(kb.Escape)
	tab.Await(focused, "fused "+second)
	tab.Press("w")
	tab.AwaitText("#verdict", "^found")
	tab.Press("/")
	tab.Await("document.activeElement.id", "^q$")

	tab.Do(chromedp.Click("#show-judged"))
	tab.AwaitText("#download", "judged.jsonl")
	folder := t.TempDir()
	tab.Download(folder, "#download")
	var queries []eval.Query
	require.Eventually(t, func() bool {
		queries, _ = eval.Read(filepath.Join(folder, "judged.jsonl"))
		return len(queries) == 1
	}, time.Minute, 20*time.Millisecond)
	require.Equal(t, eval.Judgments{second[2:]: 1}, queries[0].Judged)
}

func TestThePageAsksForItsTokenAndKeepsTextAsText(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'"><b>tide</b>`
	s, tab := newSite(t, web.Access{Token: "secret"}, api.Document{ID: markup, Title: markup, Text: markup}), browser.Open(t)
	_, err := s.Query(t.Context(), api.Query{Text: markup, Fusion: api.Fusion{Method: api.RRF}})
	require.NoError(t, err)
	_, err = s.nc.Request("braid.kb.put", []byte(`{"id": "<img src=x>"}`), time.Minute)
	require.NoError(t, err)
	requireText := func(selector string) {
		tab.AwaitText(selector, "<img src=x")
		require.Equal(t, "0", tab.Eval(`document.querySelectorAll("main img, dialog img, .card p b").length`))
	}
	tab.Do(chromedp.Navigate(s.url))
	tab.AwaitText("#panel-title", "token")
	tab.Press("secret" + kb.Enter)
	tab.AwaitText("#show-writes", "Failed 1")
	tab.Do(chromedp.Click("#show-writes"))
	requireText("dialog table")
	tab.Press(kb.Escape)

	tab.Do(chromedp.Click("#show-recent"))
	requireText("dialog .link")
	tab.Do(chromedp.Click("dialog .link"))
	requireText(".card")
	tab.AwaitText("#weights", "^rrf")
	tab.Do(chromedp.Click(".card"))
	requireText(".chunk pre")
}

// It also makes the README's picture: make screenshots.
func TestThePageIsReadableInLightAndDark(t *testing.T) {
	s := newSite(t, open, support(t)...)
	backgrounds := map[string]bool{}
	for i, scheme := range []string{"dark", "light"} {
		tab := browser.Open(t, chromedp.Flag("blink-settings", fmt.Sprint("preferredColorScheme=", i)))
		tab.Do(chromedp.Navigate(s.url + "?" + url.Values{"q": {"charged twice, can I get my money back?"}}.Encode()))
		tab.AwaitText(".card", "money")
		tab.AwaitText("#size", "documents")
		backgrounds[tab.Eval("getComputedStyle(document.body).backgroundColor")] = true
		require.Equal(t, "true", tab.Eval("document.documentElement.scrollWidth <= innerWidth"))
		if *screenshots != "" {
			tab.Eval(`document.querySelectorAll(".fused .card")[1].focus()`)
			tab.Save(filepath.Join(*screenshots, "inspector-"+scheme+".png"))
		}
	}
	require.Len(t, backgrounds, 2)
}
