// Package chunker cuts a document into passages that fit a model.
//
// Every chunk is an exact slice of the source, and every byte that is not white
// space lies in a chunk. A heading starts a new chunk. Within a section, a
// block is cut only if it does not fit by itself: prose between sentences, code
// and tables between lines, and only then between words or inside one.
package chunker

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/braid/braid/api"
)

const (
	// MinSize is the smallest chunk size, in tokens.
	MinSize = 16
	// bytesPerToken bounds a chunk's bytes too: a model may read a word of any length as one token.
	bytesPerToken = 32
)

// Config sets the size of chunks, in the model's own tokens.
type Config struct {
	// Size is the most that the model is given for a chunk, its context included.
	Size int `json:"size"`
	// Overlap is the most that a chunk repeats of the one before it in its section.
	Overlap int `json:"overlap"`
}

// Validate refuses settings under which chunking could not advance.
func (c Config) Validate() error {
	switch {
	case c.Size < MinSize:
		return fmt.Errorf("chunk size is %d; it must be at least %d tokens", c.Size, MinSize)
	case c.Overlap < 0 || c.Overlap > c.Size/2:
		return fmt.Errorf("chunk overlap is %d; it must be from 0 to half the chunk size of %d", c.Overlap, c.Size)
	}
	return nil
}

// A Chunk is bytes Start to End of a document's text, and where they stand in its outline.
type Chunk struct {
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Headings []string `json:"headings,omitempty"`
	// TableHeader is set on a chunk that starts among a table's rows.
	TableHeader string `json:"table_header,omitempty"`
	// Page and LastPage are set by [Chunk.OnPages].
	Page     int `json:"page,omitzero"`
	LastPage int `json:"last_page,omitzero"`
}

// OnPages returns the chunk with its pages, from 1, given the offset at which each starts.
func (c Chunk) OnPages(starts []int) Chunk {
	c.Page, c.LastPage = sort.SearchInts(starts, c.Start+1), sort.SearchInts(starts, max(c.End, c.Start+1))
	return c
}

// Context returns what both indexes see ahead of the chunk's text: the
// document's title, the heading path and any table header.
func (c Chunk) Context(title string) string {
	path := c.Headings
	if title != "" && (len(path) == 0 || path[0] != title) {
		path = append([]string{title}, path...)
	}
	return strings.TrimSpace(strings.Join(path, " > ") + "\n" + c.TableHeader)
}

// A Chunker cuts documents. It is safe for concurrent use.
type Chunker struct {
	config Config
	count  func(text string) int
}

// New returns a Chunker that measures text with countTokens.
func New(config Config, countTokens func(text string) int) (*Chunker, error) {
	return &Chunker{config: config, count: countTokens}, config.Validate()
}

// Split cuts a document. A blank text has no chunks, unless there is a title:
// then one empty chunk keeps the title searchable.
func (c *Chunker) Split(title, text string, format api.Format) ([]Chunk, error) {
	var chunks []Chunk
	text = withLineFeeds(text)
	for _, section := range outline(text, cmp.Or(format, api.Markdown)) {
		p := packer{Chunker: c, title: title, text: text, section: section, chunks: chunks}
		if chunks = p.pack(); len(chunks) > api.MaxChunks {
			return nil, api.BadRequestf("the document has more than %d chunks", api.MaxChunks)
		}
	}
	if len(chunks) == 0 && strings.TrimSpace(title) != "" {
		chunks = []Chunk{{}}
	}
	return chunks, nil
}

// Input returns the text to embed for a chunk. For a chunk from [Chunker.Split]
// it has at most Size tokens.
func (c *Chunker) Input(title, text string, chunk Chunk) string {
	passage := text[chunk.Start:chunk.End]
	context := c.context(title, chunk, c.config.Size/2)
	if room := c.config.Size - c.count(passage); room < c.count(context) {
		context = c.context(title, chunk, room) // a producer's own chunk may leave less
	}
	return strings.TrimSpace(context + "\n" + passage)
}

// context shortens a chunk's context to a budget. The title, the headings and
// the table header get equal shares, so that a long one cannot crowd out the rest.
func (c *Chunker) context(title string, chunk Chunk, budget int) string {
	if whole := chunk.Context(title); c.count(whole) <= budget {
		return whole
	}
	parts := append([]string{title, chunk.TableHeader}, chunk.Headings...)
	build := func(share int) string {
		short := make([]string, len(parts))
		for i, part := range parts {
			short[i] = part[:c.longestPrefix(part, share)]
		}
		return Chunk{TableHeader: short[1], Headings: short[2:]}.Context(short[0])
	}
	context := build(largest(budget, func(share int) bool { return c.count(build(share)) <= budget }))
	return context[:c.longestPrefix(context, budget)]
}
