package loader

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// A Table is a file of separated values, as a spreadsheet saves it: with commas,
// semicolons, tabs or bars, empty rows, and perhaps a title above the header.
type Table struct {
	// Header holds the columns' names, as written.
	Header []string
	reader *csv.Reader
}

// A Row is a table's row, with a cell for each column.
type Row struct {
	Line  int
	Cells []string
}

// ErrNoHeader says that no row near the top of a table names a column that was looked for.
var ErrNoHeader = errors.New("no header")

// SameName reports whether two names of a field differ only in letter case, spaces, hyphens and underscores.
func SameName(a, b string) bool { return strings.EqualFold(bareName.Replace(a), bareName.Replace(b)) }

var bareName = strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")

// ReadTable finds a table's separator and header: the row near the top that has the most of the wanted names.
func ReadTable(r io.Reader, wanted ...string) (*Table, error) {
	const sampleBytes, sampleRows = 256 << 10, 30
	buffered := bufio.NewReaderSize(r, sampleBytes)
	sample, _ := buffered.Peek(sampleBytes)                                            // reading on reports any fault
	if bytes.Contains(sample, []byte("\r")) && !bytes.Contains(sample, []byte("\n")) { // as in Excel's "Macintosh" CSV
		data, err := readAll(buffered, maxRecordsBytes)
		if err != nil {
			return nil, err
		}
		return ReadTable(bytes.NewReader(bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))), wanted...)
	}
	var best struct {
		separator         rune
		row, names, width int
	}
	for _, separator := range ",\t;|" {
		reader := newCSV(bytes.NewReader(sample), separator)
		for row := range sampleRows {
			cells, _ := reader.Read() // so does this
			names := 0
			for _, name := range wanted {
				if slices.ContainsFunc(cells, func(cell string) bool { return SameName(strings.TrimSpace(cell), name) }) {
					names++
				}
			}
			if width := filled(cells); names > best.names || names == best.names && names > 0 && row <= best.row+1 && width > best.width {
				best.separator, best.row, best.names, best.width = separator, row, names, width
			}
		}
	}
	if best.names == 0 {
		return nil, ErrNoHeader
	}
	t := &Table{reader: newCSV(buffered, best.separator)}
	for range best.row + 1 {
		t.Header, _ = t.reader.Read() // a title need not be well formed
	}
	for i, name := range t.Header {
		t.Header[i] = strings.TrimSpace(name)
	}
	return t, nil
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, separator == '\t' // tools that write tabs seldom quote
	return reader
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// Column returns the place of the column with the first of these names that the header has, or -1.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if at := slices.IndexFunc(t.Header, func(cell string) bool { return SameName(cell, name) }); at >= 0 {
			return at
		}
	}
	return -1
}

// Cell returns the trimmed cell of a column, and "" for column -1.
func (r Row) Cell(column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimSpace(r.Cells[column])
}

// Rows yields the rows that are not empty. An error names its line, and a faulty row does not end the rest.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			cells, err := t.reader.Read()
			syntax, faulty := errors.AsType[*csv.ParseError](err)
			var row Row
			switch {
			case errors.Is(err, io.EOF):
				return
			case faulty:
				err = fmt.Errorf("line %d: %w", syntax.StartLine, syntax.Err)
			case err != nil:
				yield(row, err)
				return
			case filled(cells) == 0:
				continue
			default:
				row.Line, _ = t.reader.FieldPos(0)
				row.Cells = slices.Concat(cells, make([]string, max(len(t.Header)-len(cells), 0)))
				if filled(row.Cells[len(t.Header):]) > 0 {
					err = fmt.Errorf("line %d has %d cells, and the header %d; is a separator in a cell not quoted?", row.Line, len(cells), len(t.Header))
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}
