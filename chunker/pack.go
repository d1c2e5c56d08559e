package chunker

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/braid/braid/api"
)

// A packer cuts one section. It breaks the section into the largest pieces that
// fit a chunk, fills a chunk with as many as it takes, and ends it at the best seam near its end.
type packer struct {
	*Chunker
	title, text string
	section
	chunks []Chunk
	rooms  map[string]int // tokens left for text, by table header
}

type piece struct {
	span
	tokens int
	// seam is the rank of the cut before it. A lower one is a better place to end a chunk.
	seam int
}

func (p *packer) pack() []Chunk {
	var open []piece
	tokens, start := 0, 0
	for next := range p.pieces() {
		for len(open) > 0 && !p.fits(span{start, next.end}, tokens+next.tokens) {
			end := p.bestEnd(start, open, next)
			open = open[end-len(p.emit(start, open[:end])):]
			start, tokens = p.overlap(append(open, next)[0])
			for _, left := range open {
				tokens += left.tokens
			}
		}
		if len(p.chunks) > api.MaxChunks {
			return p.chunks
		}
		if len(open) == 0 && tokens == 0 {
			start = next.start
		}
		open, tokens = append(open, next), tokens+next.tokens
	}
	for len(open) > 0 {
		if open = p.emit(start, open); len(open) > 0 {
			start = open[0].start
		}
	}
	return p.chunks
}

// bestEnd returns how many of the open pieces a chunk takes when next does not
// fit. It may stay part empty, so as not to end in the middle of a paragraph.
func (p *packer) bestEnd(start int, open []piece, next piece) int {
	const leastFill = 3 // a third
	end, seam, tokens := len(open), next.seam, 0
	for _, piece := range open {
		tokens += piece.tokens
	}
	for i := len(open) - 1; i > 0; i-- {
		if tokens -= open[i].tokens; tokens < p.room(start)/leastFill {
			break
		}
		if open[i].seam < seam {
			end, seam = i, open[i].seam
		}
	}
	return end
}

// emit closes a chunk and returns the pieces that it could not take. Counts add
// up exactly only where pieces meet at white space, so the whole is measured again.
func (p *packer) emit(start int, open []piece) []piece {
	taken := len(open)
	for taken > 1 && !p.measure(span{start, open[taken-1].end}) {
		taken--
	}
	if taken == 1 && !p.measure(span{start, open[0].end}) {
		start = open[0].start
	}
	p.chunks = append(p.chunks, p.chunkAt(span{start, open[taken-1].end}))
	return open[taken:]
}

// overlap returns where a chunk that goes on with next starts, and the tokens
// that it repeats. It repeats whole sentences or lines if it can, and else words.
func (p *packer) overlap(next piece) (start, tokens int) {
	if p.config.Overlap == 0 {
		return next.start, 0
	}
	last := p.chunks[len(p.chunks)-1]
	for _, split := range proseSplitters {
		start, tokens = next.start, 0
		parts := slices.Collect(split(p.text, span{last.Start, last.End}))
		for _, part := range slices.Backward(parts[1:]) {
			if part = p.trim(part); part.start == part.end {
				continue
			}
			more := tokens + p.count(p.text[part.start:part.end])
			if more > p.config.Overlap || !p.fits(span{part.start, next.end}, more+next.tokens) {
				break
			}
			start, tokens = part.start, more
		}
		if tokens > 0 {
			return start, tokens
		}
	}
	return next.start, 0
}

func (p *packer) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) { p.divide(p.span, 0, p.cuts, proseSplitters, yield) }
}

// divide yields s whole if it fits. Otherwise it divides s at its best cuts, or
// lacking those with the first of the splitters, or lacking those anywhere.
func (p *packer) divide(s span, seam int, cuts []cut, splitters []splitter, yield func(piece) bool) bool {
	if s = p.trim(s); s.start == s.end {
		return true
	}
	if p.fits(s, 0) {
		if tokens := p.count(p.text[s.start:s.end]); p.fits(s, tokens) {
			return yield(piece{s, tokens, seam})
		}
	}
	switch {
	case len(cuts) > 0:
		best := slices.MinFunc(cuts, func(a, b cut) int { return cmp.Compare(a.rank, b.rank) }).rank
		from := 0
		for i, c := range cuts {
			if c.rank != best {
				continue
			}
			at := min(max(c.at, s.start), s.end)
			if !p.divide(span{s.start, at}, seam, cuts[from:i], splitters, yield) {
				return false
			}
			s.start, from, seam = at, i+1, best
		}
		return p.divide(s, seam, cuts[from:], splitters, yield)
	case len(splitters) > 0:
		for part := range splitters[0](p.text, s) {
			if !p.divide(part, seam, nil, splitters[1:], yield) {
				return false
			}
			seam = wordRank - len(splitters)
		}
		return true
	}
	return p.chop(s, yield)
}

// chop cuts a run without white space.
func (p *packer) chop(s span, yield func(piece) bool) bool {
	for s.start < s.end {
		word := p.text[s.start:s.end]
		word = word[:max(p.longestPrefix(word, p.room(s.start)), firstRuneLength(word))]
		if part := p.trim(span{s.start, s.start + len(word)}); part.start < part.end && !yield(piece{part, p.count(word), wordRank}) {
			return false
		}
		s.start += len(word)
	}
	return true
}

// trim drops the white space around s, but for the indentation of its first line.
func (p *packer) trim(s span) span {
	const deepestIndent = 80
	text := strings.TrimRightFunc(p.text[s.start:s.end], unicode.IsSpace)
	blank := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	lineStart := strings.LastIndexByte(text[:blank], '\n') + 1
	if (lineStart > 0 || s.start == 0 || p.text[s.start-1] == '\n') && blank-lineStart <= deepestIndent {
		blank = lineStart
	}
	return span{s.start + blank, s.start + len(text)}
}

func (p *packer) measure(s span) bool { return p.fits(s, p.count(p.text[s.start:s.end])) }

func (p *packer) fits(s span, tokens int) bool {
	return s.end-s.start <= p.config.Size*bytesPerToken && tokens <= p.room(s.start)
}

// room returns the tokens that its context leaves to a chunk that starts here.
func (p *packer) room(start int) int {
	chunk := p.chunkAt(span{start, start})
	room, known := p.rooms[chunk.TableHeader]
	if !known {
		room = p.config.Size - p.count(p.context(p.title, chunk, p.config.Size/2))
		if p.rooms == nil {
			p.rooms = map[string]int{}
		}
		p.rooms[chunk.TableHeader] = room
	}
	return room
}

func (p *packer) chunkAt(s span) Chunk {
	chunk := Chunk{Start: s.start, End: s.end, Headings: p.headings}
	i := sort.Search(len(p.tables), func(i int) bool { return p.tables[i].end > s.start })
	if i < len(p.tables) && p.tables[i].start <= s.start {
		chunk.TableHeader = p.tables[i].header
	}
	return chunk
}
