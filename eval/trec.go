package eval

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// WriteTREC writes each run to a folder as NAME.trec, and the judgments as qrels.trec.
// Scores count down by rank, because trec_eval would reorder ties.
func (r *Report) WriteTREC(folder string, queries []Query) error {
	errs := []error{os.MkdirAll(folder, 0o755)}
	write := func(name string, lines func(out *bytes.Buffer, i int, q Query)) {
		var out bytes.Buffer
		for i, q := range queries {
			lines(&out, i, q)
		}
		errs = append(errs, os.WriteFile(filepath.Join(folder, name+".trec"), out.Bytes(), 0o644))
	}
	write("qrels", func(out *bytes.Buffer, _ int, q Query) {
		for _, id := range slices.Sorted(maps.Keys(q.Judged)) {
			fmt.Fprintln(out, trecID(q.ID), 0, trecID(id), q.Judged[id])
		}
	})
	for _, run := range r.Runs {
		write(run, func(out *bytes.Buffer, i int, q Query) {
			for at, id := range r.Rankings[run][i] {
				fmt.Fprintln(out, trecID(q.ID), "Q0", trecID(id), at+1, r.K-at, "braid-"+run)
			}
		})
	}
	return errors.Join(errs...)
}

// trecID percent-encodes an id that would not be one column.
func trecID(id string) string {
	if strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return url.PathEscape(id)
	}
	return id
}
