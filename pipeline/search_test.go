package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline"
)

func TestBothSidesFilterBeforeTheCut(t *testing.T) {
	r := newRig(t)
	docs := []api.Document{doc("blue", strings.Repeat("filler words here ", 15)+"invoice", `{"team": "blue"}`)}
	for i := range 200 {
		docs = append(docs, doc(fmt.Sprint("red", i), "invoice invoice", `{"team": "red"}`))
	}
	r.put(docs...)
	reply := r.search("invoice", `"filter": {"team": "blue"}, "candidates": {"keyword": 10, "vector": 10}`)
	require.Equal(t, "blue", ids(reply))
	require.Equal(t, 1, reply.Hits[0].Keyword.Rank)
	require.Equal(t, 1, reply.Hits[0].Vector.Rank)
}

func TestFiltersSelectTheSameDocumentsInEveryMode(t *testing.T) {
	r := newRig(t)
	r.put(
		doc("a", "salary a1", `{"group": "x", "floor": 7, "rating": 4.5, "lang": "de"}`),
		doc("b", "salary b1", `{"group": "y", "floor": 7.0, "rating": 4.25, "lang": "de"}`),
		doc("c", "salary c1", `{"floor": "7"}`),
	)
	for filter, want := range map[string][]string{
		`{"group": {"$in": []}}`:       {},
		`{"group": {"$in": [""]}}`:     {},
		`{}`:                           {"a", "b", "c"},
		`{"lang": "de"}`:               {"a", "b"},
		`{"floor": 7}`:                 {"a", "b"},
		`{"rating": 4.5}`:              {"a"},
		`{"rating": {"$ne": 4.5}}`:     {"b", "c"},
		`{"lang": {"$exists": false}}`: {"c"},
	} {
		for _, m := range allModes {
			require.ElementsMatch(t, want, strings.Fields(r.found("salary", mode(m), `"filter": `+filter)), "%s %s", m, filter)
		}
	}
}

func TestAParaphraseIsFoundByTheVectorSideAlone(t *testing.T) {
	r := newRig(t)
	r.fake.Place("The card was declined", 1, 0.1)
	r.fake.Place("payment failure", 1)
	r.put(doc("card", "The card was declined"), doc("other", "garden tools"))
	hit := r.search("payment failure").Hits[0]
	require.Equal(t, "card", hit.ID)
	require.Nil(t, hit.Keyword)
	require.Equal(t, 1, hit.Vector.Rank)
	require.InEpsilon(t, 1.0/61, r.search("payment failure", `"fusion": {"method": "rrf"}`).Hits[0].Score, 1e-12)
}

func TestAnExactIdentifierWinsEvenIfTheModelPrefersAnother(t *testing.T) {
	r := newRig(t)
	for text, vector := range map[string][]float32{
		"ERR-1042": {1}, "err-1042": {1}, "ERR-1043 seen 1042 times, ERR ERR": {1}, "ERR-10420 disk full": {1, 1}, "ERR-1042 card expired": {1, 2},
		"v2.10.1": {0, 0, 1}, "released v2.1.10": {0, 0, 1}, "released v2.10.1": {0, 0, 1, 1},
	} {
		r.fake.Place(text, vector...)
	}
	r.put(doc("z", "ERR-1042 card expired"), doc("b", "ERR-1043 seen 1042 times, ERR ERR"), doc("c", "ERR-10420 disk full"),
		doc("new", "released v2.10.1"), doc("an-old", "released v2.1.10"))
	for query, want := range map[string]string{"ERR-1042": "z", "err-1042": "z", "v2.10.1": "new"} {
		require.Equal(t, want, r.search(query).Hits[0].ID, query)
	}
}

func TestTheKeywordSideFindsIdentifiersStopWordsAndOtherScripts(t *testing.T) {
	r := newRig(t)
	for id, text := range map[string]string{
		"ticket": "TKT-88213 printer jam", "name": "set max_retry_count", "words": "count the max items, then retry",
		"camel": "call loadTenantConfig first", "1-cpp": "C++ style guide", "2-sharp": "C# style guide", "3-c": "C style guide",
		"it": "IT helpdesk", "who": "WHO guidance", "flag": "pass --dry-run to preview", "a-run": "a dry run",
		"zh": "如何重置账户密码", "weather": "今天的天气很好", "ja": "パスワードを再設定する", "ru": "Срок поставки", "el": "Όροι εγγύησης",
		"log": "upload failed: {code} at [step 2]",
	} {
		r.send(doc(id, text))
	}
	r.settle()
	for query, want := range map[string]string{
		"88213": "ticket", "TKT 88213": "ticket", "max_retry_count": "name",
		"tenant config": "camel", "loadTenantConfig": "camel", "loadtenantconfig": "camel",
		"C++": "1-cpp", "C#": "2-sharp", "C": "3-c", "--dry-run": "flag", "IT": "it", "WHO": "who", "who": "who", "of the": "words",
		"密码": "zh", "再設定": "ja", "поставки": "ru", "εγγύησης": "el", "upload failed: {code} at [step 2]": "log",
	} {
		hits := r.search(query, mode(api.Keyword)).Hits
		require.NotEmpty(t, hits, query)
		require.Equal(t, want, hits[0].ID, query)
	}
	require.ElementsMatch(t, []string{"name", "words"}, strings.Fields(r.found("retry count", mode(api.Keyword))))
	require.Equal(t, api.NoMatch, r.search("?!", mode(api.Keyword)).Empty)
	require.Contains(t, string(r.request("braid.kb.query", "upload failed: {code} at [step 2]").Data), `{"hits":[{"id":"log"`)
}

func TestRankingDoesNotDependOnHistory(t *testing.T) {
	r := newRig(t)
	words := strings.Fields("amber basil cedar delta ember fjord grove")
	var docs []api.Document
	for i := range 20 {
		docs = append(docs, doc(fmt.Sprint("d", i), strings.Repeat(words[i%7]+" ", 1+i%3)+words[i%5]))
	}
	r.put(docs...)
	rankings := func() (all []api.Hit) {
		for _, word := range words[:5] {
			all = append(all, r.search(word+" grove", `"candidates": {"keyword": 4, "vector": 4}`).Hits...)
		}
		return all
	}
	want := rankings()

	r.Client = r.client("churned")
	for i, d := range slices.Backward(docs) {
		extra := fmt.Sprint("extra", i)
		r.put(d, doc(extra, sections(slices.Repeat([]string{"amber grove grove"}, 10)...)))
		r.remove(extra)
	}
	require.Equal(t, want, rankings())
	r.restart(func() {})
	require.Equal(t, want, rankings())
	r.Client = r.client("kb")
	require.Equal(t, want, rankings(), "another collection's data moves no score")
}

func TestEqualTextIsOneHitThatNamesEverySource(t *testing.T) {
	r := newRig(t)
	r.put(doc("lease-north", "Notice period is 60 days", `{"site": "north"}`), doc("lease-south", "Notice period is 60 days", `{"site": "south"}`),
		doc("lease-west", "Notice period is 30 days", `{"site": "west"}`))
	require.Equal(t, "lease-north+lease-south lease-west", r.found("notice period 60", mode(api.Keyword)))
	require.Equal(t, "lease-north lease-south lease-west", r.found("notice period 60", mode(api.Keyword), `"dedup": false`))
	require.Equal(t, "lease-south", r.found("notice period", `"filter": {"site": "south"}`))
	r.remove("lease-north")
	require.Equal(t, "lease-south lease-west", r.found("notice period 60", mode(api.Keyword)))
}

func TestThresholdsAndZeroWeights(t *testing.T) {
	r := newRig(t)
	r.fake.Place("income tax", 1, 0)
	r.fake.Place("sales tax", -1, 0.5)
	r.fake.Place("sales", 1, 0.1)
	r.fake.Place("jellyfish", 0.05, 0, 1)
	r.put(doc("income", "income tax"), doc("sales", "sales tax"), doc("blank", " \n"))
	require.Equal(t, "income", r.found("sales", mode(api.Vector), `"min_score": 0`))
	require.Equal(t, "sales", r.found("sales", `"fusion": {"weights": {"vector": 0}}`))
	require.Equal(t, "income sales", r.found("sales", `"fusion": {"method": "weighted", "weights": {"keyword": 0}}`))
	reply := r.search("jellyfish", `"thresholds": {"vector": 0.4}`)
	require.Empty(t, reply.Hits)
	require.Equal(t, api.BelowThreshold, reply.Empty)
}

func TestTheModelReadsEveryWordWithinItsLimit(t *testing.T) {
	r := newRig(t)
	r.restart(func() {
		r.config.Models = embedder.New(embedder.Identity{Name: "fake", Dimensions: 32, QueryPrefix: "qq: ", DocumentPrefix: "dd: "}, r.fake)
	})
	var text string
	for i := range 300 {
		text += fmt.Sprintf("w%d ", i)
	}
	r.put(api.Document{ID: "long", Title: strings.Repeat("title ", 100), Text: text + "the key is under the kiln"})
	inputs := r.fake.Take()
	for _, input := range inputs {
		require.LessOrEqual(t, r.fake.CountTokens(input), r.fake.Limit)
		require.True(t, strings.HasPrefix(input, "dd: title"))
	}
	require.Subset(t, strings.Fields(strings.Join(inputs, " ")), strings.Fields(text+"kiln"))
	require.NotContains(t, texts(r.search("kiln")), "dd:")
	require.Equal(t, []string{"qq: kiln"}, r.fake.Take())
	require.Empty(t, r.found("dd qq", mode(api.Keyword)))
}

func TestBothSidesSeeTitleHeadingAndTableHeader(t *testing.T) {
	r := newRig(t)
	table := "| Plan | Seats | Price |\n|---|---|---|\n"
	for i := range 40 {
		table += fmt.Sprintf("| %s | 5 | 9 |\n", map[bool]string{true: "Osprey", false: fmt.Sprint("Tier", i)}[i == 36])
	}
	const manual = "# Setup\nPlug it in.\n\n# Reset\nHold the button ten seconds"
	r.put(api.Document{ID: "z-kestrel", Title: "Kestrel router", Text: manual}, api.Document{ID: "merlin", Title: "Merlin switch", Text: manual}, doc("plans", table))
	require.Contains(t, r.fake.Take(), "Kestrel router > Reset\n# Reset\nHold the button ten seconds")
	hit := r.search("Kestrel reset").Hits[0]
	require.Equal(t, "z-kestrel", hit.ID)
	require.Equal(t, []string{"Reset"}, hit.Headings)
	require.Equal(t, 1, hit.Keyword.Rank)

	hit = r.search("Osprey price", mode(api.Keyword)).Hits[0]
	require.Contains(t, hit.Text, "| Osprey | 5 | 9 |")
	require.Equal(t, "| Plan | Seats | Price |", hit.TableHeader)
}

func TestNeighborsMergeIntoOnePassage(t *testing.T) {
	for _, overlap := range []int{0, 4} {
		t.Run(fmt.Sprint("overlap ", overlap), func(t *testing.T) {
			r := newRig(t, func(c *pipeline.Config) { c.Ingest.ChunkSize, c.Ingest.ChunkOverlap = new(16), overlap })
			var text string
			for i := range 6 {
				text += fmt.Sprintf("Paragraph mark%c has a few more words in it. The end.\n\n \n", 'a'+i)
			}
			require.Equal(t, 6, r.put(doc("d", text)).Chunks)
			reply := r.search("markc markd", mode(api.Keyword), `"neighbors": 1`)
			require.Len(t, reply.Hits, 1)
			hit := reply.Hits[0]
			require.Equal(t, []int{1, 4}, hit.Chunks)
			require.Equal(t, text[hit.Start:hit.End], hit.Text)
			require.Equal(t, 4, strings.Count(hit.Text, "mark"))
		})
	}
}

func TestPagesNeitherRepeatNorSkip(t *testing.T) {
	r := newRig(t)
	for i := range 12 {
		r.send(doc(fmt.Sprint("d", i), sections(fmt.Sprint("note ", i%9), "aside", "filler", "other", fmt.Sprint("note note ", i))))
	}
	r.settle()
	const options = `"per_document": 2, "neighbors": 1, "candidates": {"keyword": 20, "vector": 20}`
	whole := r.search("note", options, `"limit": 100`)
	require.Greater(t, whole.Total, 10)
	for _, size := range []int{1, 3} {
		var paged []api.Hit
		for len(paged) < whole.Total {
			paged = append(paged, r.search("note", options, fmt.Sprintf(`"limit": %d, "offset": %d`, size, len(paged))).Hits...)
		}
		require.Equal(t, whole.Hits, paged)
	}
	require.Equal(t, api.WindowExhausted, r.search("note", options, fmt.Sprint(`"offset": `, whole.Total)).Empty)
}

// Elasticsearch's documented example: the keyword side ranks 1, 2, 3, 4 and the vector side 5, 4, 3, 1, 2.
func TestAWindowPagesAsElasticsearchDoes(t *testing.T) {
	r := newRig(t)
	for id, tilt := range map[int]float32{5: 0, 4: 1, 3: 2, 1: 3, 2: 4} {
		text := strings.Repeat("rrf ", 5-id) + strings.Repeat("pad ", id)
		r.fake.Place(strings.TrimSpace(text), 1, tilt)
		r.send(doc(fmt.Sprint(id), text))
	}
	r.fake.Place("rrf", 1)
	r.settle()
	for window, pages := range map[int][]string{5: {"1 4", "2 3", "5", ""}, 2: {"1 5", ""}} {
		for i, want := range pages {
			require.Equal(t, want, r.found("rrf", fmt.Sprintf(`"fusion": {"k": 1, "window": %d}, "limit": 2, "offset": %d`, window, 2*i)))
		}
	}
}

func TestClientsCanBringChunksAndVectors(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Models = embedder.Supplied(3) })
	r.publish("braid.kb.put", `{"id": "a", "text": "east then north", "chunks": [{"text": "east", "vector": [2, 0, 0]}, {"start": 10, "end": 15, "vector": [0, 5, 0]}]}`)
	r.publish("braid.kb.put", `{"id": "b", "text": "upward", "vector": [0, 0, 1]}`)
	r.publish("braid.kb.put", `{"id": "short", "text": "x", "vector": [1, 0]}`)
	r.publish("braid.kb.put", `{"id": "none", "text": "x"}`)
	require.Equal(t, 3, r.settle().Chunks)
	require.Contains(t, r.status(api.StatusRequest{ID: "short"}).Failure.Reason, "has 2 dimensions, but this collection's vectors have 3")
	require.Contains(t, r.status(api.StatusRequest{ID: "none"}).Failure.Reason, `"vector" of chunk 0 is missing`)

	hit := r.search("", mode(api.Vector), `"vector": [0, 3, 0]`).Hits[0]
	require.Equal(t, "north", hit.Text)
	require.InDelta(t, 1, hit.Score, 1e-6)
	_, err := r.try("east", `"vector": [1]`)
	require.ErrorContains(t, err, `field "vector" has 1 dimensions`)
	reply, err := r.try("east")
	require.NoError(t, err)
	require.Contains(t, reply.Degraded[0].Reason, `"vector" is missing`)
}

func TestAKeywordOnlyCollection(t *testing.T) {
	r := newRig(t, func(c *pipeline.Config) { c.Models = embedder.None() })
	r.put(doc("a", "plain words"), api.Document{ID: "b", Title: "Only a title"})
	require.Equal(t, "a", r.found("word"))
	require.Equal(t, "b", r.found("title"))
	_, err := r.try("word", mode(api.Vector))
	require.ErrorContains(t, err, "keyword-only")
	r.restart(func() { r.config.Models = r.fake.Model("fake") })
	r.put(doc("c", "more words"))
	require.Equal(t, "c a", r.found("word"))
	require.Empty(t, r.fake.Take())
}
