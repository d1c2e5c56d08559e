package loader

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/braid/braid/api"
)

// A Line is a line of a file. Its Data is valid until the next is read.
type Line struct {
	Number int
	Data   []byte
}

// Explain says which line an error is on.
func (l Line) Explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", l.Number, err)
}

// Lines yields the lines that are not blank, trimmed, and ends at the first error.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, api.MaxPutBytes)
		scanner.Split(splitLines)
		line := Line{Number: 1}
		for ; scanner.Scan(); line.Number++ {
			if line.Data = bytes.TrimSpace(scanner.Bytes()); len(line.Data) > 0 && !yield(line, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(line, fmt.Errorf("%w, and the lines after it were not read", tooLarge(api.MaxPutBytes)))
		} else if err != nil {
			yield(line, err)
		}
	}
}

// splitLines is [bufio.ScanLines], but a carriage return by itself ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, _ = bytes.Cut(data, []byte("\n"))
	if at := bytes.IndexByte(line, '\r'); at >= 0 && at+1 < len(line) {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}
