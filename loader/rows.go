package loader

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/braid/braid/api"
)

// loadTable reads a document from each row. It reads the table twice, since a column's type shows only in all its cells.
func loadTable(in input) documents {
	data, err := readAll(in, maxRecordsBytes)
	var columns []*column
	var r roles
	if err = cmp.Or(err, checkText(data)); err == nil {
		columns, r, err = in.survey(data)
	}
	if err != nil {
		return only(api.Document{}, api.BadRequestf("%v", err))
	}
	return func(yield func(api.Document, error) bool) {
		table, _ := ReadTable(bytes.NewReader(data), in.wantedNames()...) // as it just did
		number := 0
		for row, err := range table.Rows() {
			var doc api.Document
			if number++; err != nil {
				err = api.BadRequestf("%v", err)
			} else {
				fields := record{}
				for i, c := range columns {
					if value := c.value(row.Cell(i)); row.Cell(i) != "" && len(value) > 0 || c.name == r.id {
						fields[c.name] = value
					}
				}
				doc, err = in.document(fields, r, number)
				err = Line{Number: row.Line}.Explain(err)
			}
			if !yield(doc, err) {
				return
			}
		}
	}
}

var notAName = regexp.MustCompile(`[^\pL\pN]+`)

// survey finds each column's name, role and type.
func (in input) survey(data []byte) (columns []*column, r roles, err error) {
	table, err := ReadTable(bytes.NewReader(data), in.wantedNames()...)
	if err != nil {
		first, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
		return nil, r, fmt.Errorf("no row near its top names a column text, content or body; name one with --text-field (it starts %s)", api.Quote(string(first)))
	}
	var names []string
	for i, written := range table.Header {
		name := cmp.Or(strings.Trim(notAName.ReplaceAllString(strings.ToLower(written), "_"), "_"), fmt.Sprint("column_", i+1))
		if slices.Contains(names, name) {
			return nil, r, fmt.Errorf("two of its columns are called %s", api.Quote(written))
		}
		names, columns = append(names, name), append(columns, &column{name: name})
	}
	if r, err = in.roles(names); err != nil {
		return nil, r, err
	}
	for row, err := range table.Rows() {
		for i := 0; err == nil && i < len(columns); i++ {
			if c := columns[i]; c.name != r.id && c.name != r.title && !slices.Contains(r.text, c.name) {
				c.observe(row.Cell(i))
			}
		}
	}
	for _, c := range columns {
		err = cmp.Or(err, c.settle(in.DayFirst, table.reader.Comma == ';'))
		if surprise := c.surprise(); surprise != "" && in.Notice != nil {
			in.Notice(in.id, surprise)
		}
	}
	return columns, r, err
}
