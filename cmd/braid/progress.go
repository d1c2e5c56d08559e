package main

import (
	"fmt"
	"os"
	"path"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/braid/braid/internal/printable"
)

// units say how a bar's counts read.
type units struct {
	name     string
	size     float64
	decimals int
}

var (
	documentUnits = units{"documents", 1, 0}
	byteUnits     = units{"MB", 1e6, 1}
)

// A bar shows progress on standard error: redrawn on a terminal, and elsewhere as a line now and then.
type bar struct {
	label             string
	units             units
	first, total      int64
	began, lastLogged time.Time
	screen            *mpb.Progress
	drawn             *mpb.Bar
}

func newBar(label string, u units, done, total int64) *bar {
	b := &bar{label: printable.Line(label), units: u, first: done, total: total, began: time.Now(), lastLogged: time.Now()}
	if isTerminal(os.Stderr) {
		b.screen = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
		b.drawn = b.screen.AddBar(total+1, // never completes by itself
			mpb.PrependDecorators(decor.Name(b.label)),
			mpb.AppendDecorators(decor.Any(func(s decor.Statistics) string { return b.describe(s.Current) })))
		b.advance(done)
	}
	return b
}

func (b *bar) advance(done int64) {
	const logInterval = 5 * time.Second
	done = min(max(done, b.first), b.total)
	if b.drawn != nil {
		b.drawn.SetCurrent(done)
	} else if time.Since(b.lastLogged) >= logInterval {
		b.lastLogged = time.Now()
		note("%s %s", b.label, b.describe(done))
	}
}

func (b *bar) describe(done int64) string {
	u := b.units
	text := fmt.Sprintf("%.*f/%.*f %s", u.decimals, float64(done)/u.size, u.decimals, float64(b.total)/u.size, u.name)
	if rate := float64(done-b.first) / time.Since(b.began).Seconds(); rate > 0 {
		text += fmt.Sprintf(", %.1f/s, %s left", rate/u.size, time.Duration(float64(b.total-done)/rate)*time.Second)
	}
	return text
}

func (b *bar) finish() {
	if b.drawn != nil {
		b.drawn.Abort(true)
		b.screen.Wait()
		b.drawn = nil
	}
}

// showDownload shows the progress of the downloads that are large enough to wait for.
func showDownload(file string, done, total int64) (advance func(int64), finish func()) {
	if total < 1e6 {
		return func(int64) {}, func() {}
	}
	note("downloading %s (%.0f MB)", file, float64(total)/1e6)
	b := newBar(path.Base(file), byteUnits, done, total)
	return b.advance, b.finish
}
