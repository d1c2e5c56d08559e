// Package fusion merges rankings into one, and then tidies it: duplicates,
// a cap for each document, and neighbouring chunks. Its functions are pure, and
// none depends on the page that a caller wants, so pages never shift.
package fusion

import (
	"cmp"
	"slices"
	"strings"
)

// A Key names a chunk.
type Key struct {
	Document string
	Chunk    int
}

// A Candidate is a chunk with the score that one retriever gave it.
type Candidate struct {
	Key
	Score float64
}

// A List is one retriever's ranking, best first, with no chunk twice.
type List struct {
	Candidates []Candidate
	// Weight scales the list's say. At zero it has none, and brings in no chunk of its own.
	Weight float64
	// Floor is the score that [Bounded] maps to zero.
	Floor float64
}

// A Result is a chunk in the fused ranking.
type Result struct {
	Key
	Score float64
	// Ranks holds its rank in each list, from 1, and 0 where the list lacks it.
	Ranks []int
	// Duplicates are lower results with the same text, set by [Collapse].
	Duplicates []Result
	// First and Last are the chunks that its passage spans, widened by [Widen].
	First, Last int
}

// fuse sums what each list gives each chunk. A list gives nothing to a chunk that it lacks.
func fuse(lists []List, points func(list List) func(position int) float64) []Result {
	size := 0
	for _, list := range lists {
		size += len(list.Candidates)
	}
	results, places := make([]Result, 0, size), make(map[Key]int, size)
	ranks := make([]int, size*len(lists))
	for i, list := range lists {
		if len(list.Candidates) == 0 {
			continue
		}
		pointsAt := points(list)
		for position, c := range list.Candidates {
			at, seen := places[c.Key]
			if !seen {
				at, places[c.Key] = len(results), len(results)
				results = append(results, Result{Key: c.Key, Ranks: ranks[at*len(lists):][:len(lists)], First: c.Chunk, Last: c.Chunk})
			}
			results[at].Ranks[i] = position + 1
			results[at].Score += pointsAt(position)
		}
	}
	results = slices.DeleteFunc(results, func(r Result) bool {
		for i, rank := range r.Ranks {
			if rank > 0 && lists[i].Weight > 0 {
				return false
			}
		}
		return true
	})
	slices.SortFunc(results, func(a, b Result) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(strings.Compare(a.Document, b.Document), cmp.Compare(a.Chunk, b.Chunk))
	})
	return results
}
