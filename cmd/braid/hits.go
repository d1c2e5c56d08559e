package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/printable"
	"github.com/braid/braid/retriever/analyzer"
)

// A style lays hits out for a terminal.
type style struct {
	width int
	color bool
}

const (
	bold, dim, highlight = "1", "2", "1;33"
	indent               = "      "
)

func chooseStyle(color string, out *os.File) (style, error) {
	s := style{width: 100}
	if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
		s.width = min(max(width, 50), 140)
	}
	switch color {
	case "auto":
		s.color = isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	case "always":
		s.color = true
	case "never":
	default:
		return s, fmt.Errorf("--color: %q is not auto, always or never", color)
	}
	return s, nil
}

func (s style) paint(code, text string) string {
	if !s.color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

var emptyReasons = map[api.Emptiness]string{
	api.NoMatch:         "nothing matches",
	api.BelowThreshold:  "every match scores below the threshold",
	api.WindowExhausted: "the offset is past the last hit",
}

func (s style) printReply(w io.Writer, q api.Query, reply api.Reply, language *analyzer.Analyzer) {
	noteDegraded(reply.Degraded)
	if len(reply.Hits) == 0 {
		fmt.Fprintf(w, "no hits: %s\n", emptyReasons[reply.Empty])
		return
	}
	match := language.Matcher(q.Text)
	fmt.Fprintln(w, s.paint(dim, fmt.Sprintf("%4s  %7s  %7s  %6s  %s", "rank", "score", "keyword", "vector", "source")))
	for i, hit := range reply.Hits {
		source := s.paint(bold, printable.Line(hit.ID))
		if place := place(hit); place != "" {
			source += "  " + s.paint(dim, runewidth.Truncate(printable.Line(place), max(s.width-34-runewidth.StringWidth(hit.ID), 20), "…"))
		}
		fmt.Fprintf(w, "%4d  %7.4f  %7s  %6s  %s\n", q.Offset+i+1, hit.Score, rank(hit.Keyword), rank(hit.Vector), source)
		if excerpt := s.excerpt(hit.Text, match); excerpt != "" {
			fmt.Fprintln(w, indent+excerpt)
		}
		for _, duplicate := range hit.Duplicates {
			fmt.Fprintln(w, indent+s.paint(dim, "also in "+printable.Line(duplicate.ID)))
		}
	}
	if q.Explain && reply.Fusion != nil {
		fmt.Fprintln(w, s.paint(dim, printable.Line(describeWeighing(reply.Fusion))))
	}
	fmt.Fprintln(w, s.paint(dim, fmt.Sprintf("%d of %s in %.1f ms, trace %s", len(reply.Hits), plural(reply.Total, "hit"), reply.TookMS, printable.Line(reply.TraceID))))
}

func place(hit api.Hit) string {
	if hit.Page > 0 {
		return strings.TrimSpace(fmt.Sprintf("p. %d  %s", hit.Page, hit.Title))
	}
	if len(hit.Headings) == 0 {
		return hit.Title
	}
	// The last heading alone is often "Example" or "Notes". The first is the document's own.
	return strings.Join(hit.Headings[max(min(1, len(hit.Headings)-1), len(hit.Headings)-2):], " > ")
}

func rank(p *api.Placement) string {
	if p == nil {
		return "-"
	}
	return strconv.Itoa(p.Rank)
}

func noteDegraded(degraded []api.Degradation) {
	for _, d := range degraded {
		note("degraded: %s", d.Reason)
	}
}
