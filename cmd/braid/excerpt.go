package main

import (
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/braid/braid/internal/printable"
	"github.com/braid/braid/retriever/analyzer"
)

// excerpt returns one line of a passage, from where the most different query terms stand together.
func (s style) excerpt(text string, match func(string) []analyzer.Token) string {
	const lead = 20
	text = printable.Line(strings.Join(strings.Fields(text), " "))
	matches := match(text)
	width := s.width - len(indent) - 2
	start, opening := excerptStart(text, densest(matches, width-lead)-lead, width), ""
	if start > 0 {
		opening = "…"
	}
	end, closing := start+len(runewidth.Truncate(text[start:], width, "")), ""
	if end < len(text) {
		closing = "…"
	}
	line := opening
	for _, m := range matches {
		if from, to := max(m.Start, start), min(m.End, end); from < to {
			line, start = line+text[start:from]+s.paint(highlight, text[from:to]), to
		}
	}
	return line + text[start:end] + closing
}

// densest returns where the stretch of the given length with the most different terms starts.
func densest(matches []analyzer.Token, length int) (at int) {
	most := 0
	for i, first := range matches {
		seen := map[string]bool{}
		for _, m := range matches[i:] {
			if m.End > first.Start+length {
				break
			}
			seen[m.Text] = true
		}
		if len(seen) > most {
			most, at = len(seen), first.Start
		}
	}
	return at
}

// excerptStart returns the start of a word near a wanted offset, or of an earlier one if the rest would not fill the line.
func excerptStart(text string, wanted, width int) int {
	const longestWord = 20
	lastLine := runewidth.TruncateLeft(text, runewidth.StringWidth(text)-width, "")
	start := min(wanted, len(text)-len(lastLine))
	if start <= 0 {
		return 0
	}
	if space := strings.IndexByte(text[start-1:min(start+longestWord, len(text))], ' '); space >= 0 {
		return start + space
	}
	for !utf8.RuneStart(text[start]) {
		start--
	}
	return start
}
