package eval

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

// The names that a table's columns may have.
var (
	queryNames    = []string{"query", "question"}
	relevantNames = []string{"relevant", "relevant id", "document", "document id", "doc id", "corpus id", "id"}
	gradeNames    = []string{"grade", "score", "relevance"}
)

// readJudged reads JSON Lines with a query on each line, or a table with a row for each query and document.
func readJudged(path string) ([]Query, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, set := bufio.NewReader(loader.Text(file)), &judgedSet{places: map[[2]string]int{}, ids: map[string]bool{}}
	read := set.readTable
	if start, _ := text.Peek(text.Size()); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		read = set.readLines
	}
	if err = read(text); err == nil && len(set.queries) == 0 {
		err = errors.New("it holds no query")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set.queries, nil
}

// A judgedSet gathers the judgments of each query, wherever in a file they stand.
type judgedSet struct {
	queries []Query
	places  map[[2]string]int // by text and filter
	ids     map[string]bool
}

func (s *judgedSet) add(q Query) error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return errors.New(`"query" is missing or empty`)
	case len(q.Judged) == 0:
		return errors.New(`"relevant" names no document`)
	}
	key := [2]string{q.Text, q.Filter.String()}
	if at, seen := s.places[key]; seen {
		maps.Copy(s.queries[at].Judged, q.Judged)
		return nil
	}
	if q.ID = cmp.Or(q.ID, strconv.Itoa(len(s.queries)+1)); s.ids[q.ID] {
		return fmt.Errorf("two queries have the id %s", api.Quote(q.ID))
	}
	s.places[key], s.ids[q.ID], s.queries = len(s.queries), true, append(s.queries, q)
	return nil
}

// A judgedLine is a query as JSON Lines has it.
type judgedLine struct {
	ID       jsontext.Value `json:"id,omitzero"`
	Query    string         `json:"query"`
	Relevant Judgments      `json:"relevant"`
	Class    string         `json:"class,omitempty"`
	Filter   api.Filter     `json:"filter,omitzero"`
}

func (s *judgedSet) readLines(r io.Reader) error {
	for line, err := range loader.Lines(r) {
		var fields judgedLine
		if err == nil {
			err = api.Decode(line.Data, &fields)
		}
		if err == nil {
			err = s.add(Query{ID: api.PeekID(line.Data, ""), Text: fields.Query, Class: fields.Class, Filter: fields.Filter, Judged: fields.Relevant})
		}
		if err != nil {
			return line.Explain(err)
		}
	}
	return nil
}

// UnmarshalJSON reads one id, a list of ids, or grades by id. An id may be a number.
func (j *Judgments) UnmarshalJSON(data []byte) error {
	wrong := api.BadRequestf(`field "relevant" must be a list of ids, or an object of ids and whole-number grades`)
	ids := []jsontext.Value{data}
	switch jsontext.Value(data).Kind() {
	case '{':
		if json.Unmarshal(data, (*map[string]int)(j)) != nil {
			return wrong
		}
		return nil
	case '[':
		ids = nil
		if json.Unmarshal(data, &ids) != nil {
			return wrong
		}
	}
	*j = Judgments{}
	for _, value := range ids {
		id := string(value)
		if value.Kind() != '0' && (value.Kind() != '"' || json.Unmarshal(value, &id) != nil) {
			return wrong
		}
		(*j)[id] = 1
	}
	return nil
}

func (s *judgedSet) readTable(r io.Reader) error {
	table, err := loader.ReadTable(r, slices.Concat(queryNames, relevantNames, gradeNames)...)
	if err != nil || table.Column(queryNames...) < 0 || table.Column(relevantNames...) < 0 {
		return errors.New(`expected JSON Lines, or a table whose header names the columns "query" and "relevant"`)
	}
	query, relevant, grade, class := table.Column(queryNames...), table.Column(relevantNames...), table.Column(gradeNames...), table.Column("class")
	for row, err := range table.Rows() {
		if err != nil {
			return err
		}
		q := Query{Text: row.Cell(query), Class: row.Cell(class), Judged: Judgments{}}
		value, whole := parseGrade(cmp.Or(row.Cell(grade), "1"))
		if row.Cell(relevant) != "" {
			q.Judged[row.Cell(relevant)] = value
		}
		if !whole {
			err = fmt.Errorf("the grade %s is not a whole number", api.Quote(row.Cell(grade)))
		}
		if err = cmp.Or(err, s.add(q)); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return nil
}

// WriteJudged writes queries as JSON Lines that [Read] reads.
func WriteJudged(w io.Writer, queries []Query) error {
	out := jsontext.NewEncoder(w)
	for _, q := range queries {
		if err := json.MarshalEncode(out, judgedLine{Query: q.Text, Relevant: q.Judged, Class: q.Class, Filter: q.Filter}, json.Deterministic(true)); err != nil {
			return err
		}
	}
	return nil
}
