package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/braid/braid/internal/printable"
)

// note tells the user something on standard error.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable.Line(fmt.Sprintf(format, args...)))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func printJSON(v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", printable.JSON(data))
	return err
}

// compactJSON is for settings, which always encode.
func compactJSON(v any) string {
	data, _ := json.Marshal(v, json.Deterministic(true))
	return string(data)
}

// printRows prints aligned columns.
func printRows(rows ...[]any) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable.Line(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
