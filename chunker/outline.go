package chunker

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/braid/braid/api"
)

const (
	maxHeadingBytes = 300
	maxHeaderBytes  = 1000
	maxNesting      = 16
	// lineRank is the rank of a cut between two lines of code or rows of a table: the last resort of structure.
	lineRank = 2*maxNesting + 2
	// wordRank is that of a cut inside a word. Those of the prose splitters lie between the two.
	wordRank = lineRank + 10
)

// A span is a range of bytes.
type span struct{ start, end int }

// A section runs from one heading to the next.
type section struct {
	span
	headings []string
	cuts     []cut   // in order
	tables   []table // in order
}

// A cut is a place where the structure allows a chunk to end. A lower rank is a better place.
type cut struct{ at, rank int }

// A table's span covers its rows below the header.
type table struct {
	span
	header string
}

var (
	blankLines  = regexp.MustCompile(`\n[ \t\r]*\n`)
	frontMatter = regexp.MustCompile(`\A---[ \t]*\r?\n\w[\w-]*:.*\n(?:.*\n){0,200}?---[ \t]*\r?\n`)
	tableRule   = regexp.MustCompile(`^[ \t|:]*-[ \t|:-]*\s*$`)
	headingJunk = regexp.MustCompile(`</?(?:a|span)\b[^>]*>|\s*\{#[^}]*\}`)
	escaped     = regexp.MustCompile(`\\([[:punct:]])`)

	// Inline markup never moves a boundary, so only blocks are parsed.
	blockParser = parser.NewParser(parser.WithBlockParsers(boundedBlockParsers()...))
)

// outline finds a text's sections. They cover it without gaps.
func outline(source string, format api.Format) []section {
	o := outliner{source: source, sections: []section{{}}}
	switch format {
	case api.Markdown:
		// Front matter would read as a heading, because a line of dashes follows it.
		o.offset = len(frontMatter.FindString(source))
		o.cut(o.offset, 0)
		o.body = []byte(source[o.offset:])
		o.blocks(blockParser.Parse(text.NewReader(o.body)), 0)
	case api.SourceCode:
		o.code()
	default:
		for _, gap := range blankLines.FindAllStringIndex(source, -1) {
			o.cut(gap[1], 0)
		}
	}
	o.current().end = len(source)
	return o.sections
}

// FrontMatter returns the YAML between the two lines of dashes that a Markdown document opens with, or "".
func FrontMatter(markdown string) string {
	return strings.TrimSuffix(strings.TrimSpace(frontMatter.FindString(withLineFeeds(markdown[:min(len(markdown), api.MaxMetadataBytes)]))), "---")
}

// Title returns the text of a Markdown document's first heading, if it opens with one of the top level.
func Title(markdown string) string {
	const opening = 16 << 10
	markdown = withLineFeeds(markdown[:min(len(markdown), opening)])
	body := []byte(markdown[len(frontMatter.FindString(markdown)):])
	node := blockParser.Parse(text.NewReader(body)).FirstChild()
	for node != nil && node.Kind() == ast.KindHTMLBlock {
		node = node.NextSibling()
	}
	if heading, ok := node.(*ast.Heading); ok && heading.Level == 1 {
		return headingText(heading, body)
	}
	return ""
}

type outliner struct {
	source   string
	body     []byte // what goldmark parsed: source from offset on
	offset   int
	sections []section
	levels   []int // of the current section's headings
	hasBody  bool  // whether the current section holds more than headings
}

func (o *outliner) current() *section { return &o.sections[len(o.sections)-1] }

func (o *outliner) cut(at, rank int) {
	s := o.current()
	if at > s.start && (len(s.cuts) == 0 || at > s.cuts[len(s.cuts)-1].at) {
		s.cuts = append(s.cuts, cut{at, rank})
	}
}

// code allows a cut before every line. The best are after a blank line, and the less indented the better, which parts definitions.
func (o *outliner) code() {
	at, afterBlank := 0, false
	for line := range strings.Lines(o.source) {
		indent, blank := len(line)-len(strings.TrimLeft(line, " \t")), strings.TrimSpace(line) == ""
		switch {
		case blank:
		case afterBlank:
			o.cut(at, min(indent, lineRank-1))
		default:
			o.cut(at, lineRank)
		}
		at, afterBlank = at+len(line), blank
	}
}

// lineStart returns where the line that holds a position in body starts in source.
func (o *outliner) lineStart(position int) int {
	return strings.LastIndexByte(o.source[:min(o.offset+max(position, 0), len(o.source))], '\n') + 1
}

func (o *outliner) blocks(parent ast.Node, depth int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		start := o.lineStart(node.Pos())
		if heading, ok := node.(*ast.Heading); ok && depth == 0 {
			o.heading(heading, start)
			continue
		}
		switch previous := node.PreviousSibling(); {
		case previous == nil:
		case previous.Kind() == ast.KindHeading && node.Kind() != ast.KindFencedCodeBlock && !o.isTable(node):
			// No cut: a heading stays with the first sentences under it.
		case previous.Kind() == ast.KindHeading || o.introduces(previous):
			o.cut(start, 2*depth+1)
		default:
			o.cut(start, 2*depth)
		}
		o.hasBody = true
		if isContainer(node) {
			o.blocks(node, depth+1)
		} else {
			o.lines(node)
		}
	}
}

// heading starts a section, unless the section so far is only the headings above this one.
func (o *outliner) heading(heading *ast.Heading, start int) {
	parents, _ := slices.BinarySearch(o.levels, heading.Level)
	path := append(slices.Clone(o.current().headings[:parents]), headingText(heading, o.body))
	if o.hasBody || parents < len(o.levels) {
		o.current().end = start
		o.sections = append(o.sections, section{span: span{start: start}})
	}
	o.current().headings = path
	o.levels = append(o.levels[:parents], heading.Level)
	o.hasBody = false
}

func headingText(heading *ast.Heading, body []byte) string {
	words := headingJunk.ReplaceAllString(string(heading.Lines().Value(body)), "")
	words = strings.ReplaceAll(escaped.ReplaceAllString(words, "$1"), "`", "")
	return clip(strings.Join(strings.Fields(words), " "), maxHeadingBytes)
}

// introduces reports whether a block ends like "Run this:".
func (o *outliner) introduces(node ast.Node) bool {
	if isContainer(node) || node.Lines().Len() == 0 {
		return false
	}
	return strings.HasSuffix(o.line(node, node.Lines().Len()-1), ":")
}

// lines allows cuts between the lines of code and the rows of tables. Prose is cut by sentence instead.
func (o *outliner) lines(node ast.Node) {
	lines, first := node.Lines(), 1
	if rule := o.tableRule(node); rule > 0 {
		o.cut(o.lineStart(lines.At(rule-1).Start), lineRank-1)
		s := o.current()
		s.tables = append(s.tables, table{
			span:   span{o.offset + lines.At(rule).Start, o.offset + lines.At(lines.Len()-1).Stop},
			header: clip(strings.Join(strings.Fields(o.line(node, rule-1)), " "), maxHeaderBytes),
		})
		first = rule + 2 // the header stays with the first row
	} else if !node.IsRaw() {
		return
	}
	for i := first; i < lines.Len(); i++ {
		o.cut(o.lineStart(lines.At(i).Start), lineRank)
	}
}

func (o *outliner) isTable(node ast.Node) bool { return o.tableRule(node) > 0 }

// tableRule returns which line of a paragraph is the rule under a table's header, or 0.
func (o *outliner) tableRule(node ast.Node) int {
	if node.IsRaw() || isContainer(node) {
		return 0
	}
	for i := 1; i < node.Lines().Len(); i++ {
		if line := o.line(node, i); strings.Contains(line, "|") && tableRule.MatchString(line) {
			return i
		}
	}
	return 0
}

func (o *outliner) line(node ast.Node, i int) string {
	line := node.Lines().At(i)
	return strings.TrimSpace(o.source[o.offset+line.Start : o.offset+line.Stop])
}

func clip(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }

func isContainer(node ast.Node) bool {
	return node.HasChildren() && node.FirstChild().Type() == ast.TypeBlock
}

// withLineFeeds returns a text of the same length in which lines that end in a carriage return alone end in a line feed.
func withLineFeeds(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}
