package eval

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

// columns says where a row has the query's id, the document's id and the grade.
type columns struct{ query, document, grade int }

// readJudgments reads BEIR's or TREC's judgments. What stands above the header, or above the first row, is a title.
func readJudgments(path string) (map[string]Judgments, error) {
	judged := map[string]Judgments{}
	var layout *columns
	err := eachLine(path, func(line []byte) error {
		row := splitRow(string(line))
		if header := readHeader(row); header != nil {
			layout = header
			return nil
		}
		if layout == nil {
			layout = guessColumns(row)
		}
		if layout == nil || strings.Join(row, "") == "" {
			return nil
		}
		grade, ok := layout.gradeOf(row)
		if !ok {
			return fmt.Errorf("expected a query id, a document id and a whole-number grade, not %s", api.Quote(string(line)))
		}
		query := row[layout.query]
		if judged[query] == nil {
			judged[query] = Judgments{}
		}
		judged[query][row[layout.document]] = grade
		return nil
	})
	if err == nil && len(judged) == 0 {
		err = fmt.Errorf("%s has no line of query id, document id and grade", path)
	}
	return judged, err
}

func readHeader(row []string) *columns {
	find := func(name string) int {
		return slices.IndexFunc(row, func(cell string) bool { return loader.SameName(cell, name) })
	}
	if c := (columns{find("query-id"), find("corpus-id"), find("score")}); min(c.query, c.document, c.grade) >= 0 {
		return &c
	}
	return nil
}

// guessColumns knows a row without a header by its length: TREC's has an unused second column.
func guessColumns(row []string) *columns {
	c := &columns{0, len(row) - 2, len(row) - 1}
	if len(row) < 3 || len(row) > 4 {
		return nil
	}
	if _, ok := c.gradeOf(row); !ok {
		return nil
	}
	return c
}

func (c *columns) gradeOf(row []string) (int, bool) {
	if len(row) <= max(c.query, c.document, c.grade) {
		return 0, false
	}
	return parseGrade(row[c.grade])
}

func parseGrade(text string) (int, bool) {
	grade, err := strconv.ParseFloat(text, 64)
	return int(grade), err == nil && grade == math.Trunc(grade) && math.Abs(grade) <= math.MaxInt32
}

func splitRow(line string) []string {
	for _, separator := range "\t;," {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes = separator, true
		if row, err := reader.Read(); err == nil && len(row) >= 3 {
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
			return row
		}
	}
	return strings.Fields(line)
}
