package eval

import (
	"cmp"
	"os"
	"slices"

	"github.com/braid/braid/api"
	"github.com/braid/braid/retriever/analyzer"
)

// The classes of queries that name none.
const (
	Identifier = "identifier"
	Natural    = "natural"
)

// A Query is a question and the documents judged for it.
type Query struct {
	ID, Text, Class string
	Filter          api.Filter
	Judged          Judgments
}

// Read returns the judged queries of a BEIR folder, or of a file of queries and relevant ids.
func Read(path string) (queries []Query, err error) {
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		queries, err = readBEIR(path)
	} else {
		queries, err = readJudged(path)
	}
	for i, q := range queries {
		queries[i].Class = cmp.Or(q.Class, classify(q.Text))
	}
	return queries, err
}

// classify tells a query with a code, flag or name such as ERR-1042 from one in plain words.
func classify(text string) string {
	for token := range analyzer.English.Tokens(text) {
		if token.Exact && (len(token.Parts) > 1 || !token.Parts[0].Stop) { // not a word in capitals
			return Identifier
		}
	}
	return Natural
}

// classes returns the positions of each class's queries, and the classes in order.
func classes(queries []Query) (members map[string][]int, names []string) {
	members = map[string][]int{}
	for i, q := range queries {
		if members[q.Class] == nil {
			names = append(names, q.Class)
		}
		members[q.Class] = append(members[q.Class], i)
	}
	slices.Sort(names)
	return members, names
}

// asked returns the search for a query, under some settings. It counts each document once.
func (q Query) asked(settings api.Query) api.Query {
	const patientMS = 60_000
	settings.Text, settings.PerDocument, settings.Log = q.Text, 1, new(false)
	settings.AllowDegraded = new(false) // a side that is down must not pass for a bad ranking
	settings.TimeoutMS, settings.RerankTimeoutMS = patientMS, patientMS
	if !q.Filter.IsZero() {
		settings.Filter = q.Filter
	}
	return settings
}
