package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// A table prints a Markdown row for each measure: braid, each peer, and braid's lead over the best of them.
type table struct {
	names []string
	leads []lead
}

type lead struct {
	measure string
	ratio   float64
}

func newTable(systems []system) *table {
	t := &table{}
	for _, s := range systems {
		t.names = append(t.names, s.name())
	}
	fmt.Printf("| Measure | %s | braid's lead |\n|%s\n", strings.Join(t.names, " | "), strings.Repeat("---|", len(t.names)+2))
	return t
}

// row prints a value for each system, braid's first. More is better only for a rate, whose measure ends in /s.
func (t *table) row(measure string, values []float64, notes ...string) {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = fmt.Sprintf("%.*f", min(max(2-int(math.Floor(math.Log10(value))), 0), 2), value); len(notes) > 0 {
			cells[i] += " (" + notes[i] + ")"
		}
	}
	ratio := math.NaN()
	switch peers := values[1:]; {
	case len(peers) == 0:
	case strings.HasSuffix(measure, "/s"):
		ratio = values[0] / slices.Max(peers)
	default:
		ratio = slices.Min(peers) / values[0]
	}
	t.leads = append(t.leads, lead{measure, ratio})
	fmt.Printf("| %s | %s | %.1fx |\n", measure, strings.Join(cells, " | "), ratio)
}

// saveChart draws the leads as bars, with lines at even and at twice.
func (t *table) saveChart(path string) {
	const left, unit, step, longest = 330, 70, 22, 6.0
	height := step*len(t.leads) + 50
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="820" height="%d" font-family="sans-serif" font-size="13"><rect width="100%%" height="100%%" fill="#fff"/>`+"\n", height)
	for i, l := range t.leads {
		y, width := 14+step*i, unit*min(l.ratio, longest)
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="15" fill="#8b68dc"/><text x="%.0f" y="%d">%.1fx</text>`+"\n",
			left-8, y+12, l.measure, left, y, width, left+width+6, y+12, l.ratio)
	}
	for i, label := range []string{"best peer", "twice"} {
		fmt.Fprintf(&svg, `<path d="M%[1]d 8V%[2]d" stroke="#333" stroke-dasharray="3"/><text x="%[1]d" y="%[3]d" text-anchor="middle">%[4]s</text>`+"\n", left+unit*(i+1), height-30, height-14, label)
	}
	check(os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644))
}

func each[T any](systems []system, measure func(system) T) (values []T) {
	for _, s := range systems {
		values = append(values, measure(s))
	}
	return values
}

func quantile(times []time.Duration, q float64) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)))].Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medians measures the systems in turn, several times over.
func medians(systems []system, rounds int, measure func(system) float64) []float64 {
	values := map[system][]float64{}
	for range rounds {
		for _, s := range systems {
			pause()
			values[s] = append(values[s], measure(s))
		}
	}
	return each(systems, func(s system) float64 { return median(values[s]) })
}
