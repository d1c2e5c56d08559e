package loader

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/braid/braid/api"
)

// A wordWriter writes a Word file's paragraphs and tables as Markdown.
type wordWriter struct {
	strings.Builder
	styles map[string]*element
	err    error
}

func newWordWriter(styles *element) *wordWriter {
	w := &wordWriter{styles: map[string]*element{}}
	styles.each(func(style *element) { w.styles[style.attribute("styleId")] = style }, "style")
	return w
}

// write stops at the limit of a document, which merged cells could otherwise multiply their way past.
func (w *wordWriter) write(parts ...string) {
	for _, part := range parts {
		if w.Len() > api.MaxPutBytes {
			w.err = tooLarge(api.MaxPutBytes)
			return
		}
		w.WriteString(part)
	}
}

func (w *wordWriter) blocks(parent *element) {
	parent.each(func(block *element) {
		if block.is("tbl") {
			w.table(block)
		} else if text := inline(block); text != "" {
			w.write(w.marker(block), text, "\n\n")
		}
	}, "p", "tbl")
}

// marker returns what makes a paragraph a heading or an item of a list. Either may come from its style, or from that style's base.
func (w *wordWriter) marker(paragraph *element) string {
	const deepestStyle = 10
	list, id := "", paragraph.value("pPr", "pStyle")
	for holder, depth := paragraph, 0; holder != nil && depth < deepestStyle; depth++ {
		name := strings.ToLower(holder.value("name"))
		if name == "title" {
			return "# "
		}
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && level > 0 {
			return strings.Repeat("#", min(level+1, 6)) + " "
		}
		if level, err := strconv.Atoi(holder.value("pPr", "outlineLvl")); err == nil && level >= 0 && level < 9 {
			return strings.Repeat("#", min(level+2, 6)) + " "
		}
		if numbering := holder.find("pPr", "numPr"); numbering != nil && numbering.value("numId") != "0" {
			level, _ := strconv.Atoi(numbering.value("ilvl"))
			list = cmp.Or(list, strings.Repeat("  ", min(max(level, 0), 8))+"- ")
		}
		holder = w.styles[id]
		id = holder.value("basedOn")
	}
	return list
}

// inline returns the text within an element, on one line.
func inline(e *element) string {
	var text strings.Builder
	var add func(*element)
	add = func(parent *element) {
		parent.each(func(e *element) {
			switch name := e.XMLName.Local; name {
			case "t":
				text.WriteString(e.Text)
			case "noBreakHyphen":
				text.WriteByte('-')
			case "footnoteReference", "endnoteReference":
				text.WriteString(noteLabel(name, e))
			default:
				text.WriteByte(' ')
				add(e)
			}
		}, "t", "tab", "br", "cr", "p", "noBreakHyphen", "footnoteReference", "endnoteReference")
	}
	add(e)
	return strings.Join(strings.Fields(text.String()), " ")
}

func noteLabel(kind string, note *element) string {
	return fmt.Sprintf("[^%c%s]", kind[0], note.attribute("id"))
}

func (w *wordWriter) notes(part *element, kind string) {
	part.each(func(note *element) {
		if text := inline(note); text != "" {
			w.write(noteLabel(kind, note), ": ", text, "\n\n")
		}
	}, kind)
}

// table repeats a merged cell in each place that it covers, so that every row can be read alone.
func (w *wordWriter) table(table *element) {
	const mostColumns = 63 // Word's own limit
	count := func(text string) int { n, _ := strconv.Atoi(text); return min(max(n, 0), mostColumns) }
	var above []string
	table.each(func(row *element) {
		cells := make([]string, count(row.value("trPr", "gridBefore")))
		row.each(func(cell *element) {
			text := strings.ReplaceAll(inline(cell), "|", `\|`)
			if merge := cell.find("tcPr", "vMerge"); merge != nil && merge.attribute("val") != "restart" && len(cells) < len(above) {
				text = above[len(cells)]
			}
			for range max(count(cell.value("tcPr", "gridSpan")), 1) {
				cells = append(cells, text)
			}
		}, "tc")
		for _, cell := range cells {
			w.write("| ", cell, " ")
		}
		if w.write("|\n"); above == nil {
			w.write(strings.Repeat("| - ", len(cells)), "|\n")
		}
		above = cells
	}, "tr")
	w.write("\n")
}
