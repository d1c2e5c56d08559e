package chunker

import (
	"iter"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// A splitter yields parts of s that cover it.
type splitter func(text string, s span) iter.Seq[span]

// proseSplitters go from the best place to cut to the worst.
var proseSplitters = []splitter{
	splitAfter(`[.!?。！？]["')\]”’]?[ \t\r]*\n`), // paragraphs with no blank line between them
	splitSentences,
	splitAfter(`\n`),
	splitAfter(`[.!?;]\s`), // Unicode sees no end of a sentence before a small letter
	splitAfter(`[\s\v\x85\pZ]`),
}

var unwrap = strings.NewReplacer("\n", " ", "\r", " ")

func splitSentences(text string, s span) iter.Seq[span] {
	return func(yield func(span) bool) {
		// Unicode ends a sentence at every line break, but most of those only wrap the text.
		for found := sentences.FromString(unwrap.Replace(text[s.start:s.end])); found.Next(); {
			if !yield(span{s.start + found.Start(), s.start + found.End()}) {
				return
			}
		}
	}
}

func splitAfter(pattern string) splitter {
	separator := regexp.MustCompile(pattern)
	return func(text string, s span) iter.Seq[span] {
		return func(yield func(span) bool) {
			for start := s.start; start < s.end; {
				end := s.end
				if match := separator.FindStringIndex(text[start:end]); match != nil {
					end = start + match[1]
				}
				if !yield(span{start, end}) {
					return
				}
				start = end
			}
		}
	}
}

// longestPrefix returns the length of a start of text, as long as it can find, that fits a budget.
func (c *Chunker) longestPrefix(text string, tokens int) int {
	whole := func(n int) int {
		for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		return n
	}
	most := min(len(text), max(tokens, 0)*bytesPerToken)
	return whole(largest(most, func(n int) bool { return c.count(text[:whole(n)]) <= tokens }))
}

// largest searches 0 to most for the largest n that is ok. What it returns is 0 or was found ok.
func largest(most int, ok func(n int) bool) int {
	if most <= 0 || ok(most) {
		return max(most, 0)
	}
	return sort.Search(most, func(n int) bool { return !ok(n + 1) })
}

func firstRuneLength(text string) int {
	_, size := utf8.DecodeRuneInString(text)
	return size
}
