package fusion

import "slices"

// Widen extends each result by up to n chunks each way, within the number of
// chunks that its document has. Passages that then overlap or touch become one,
// in the place of the best, so no text is returned twice. It reuses the slice.
func Widen(results []Result, n int, chunks func(Result) int) []Result {
	if n == 0 {
		return results
	}
	passages := results[:0]
	for _, result := range results {
		result.First, result.Last = max(result.Chunk-n, 0), min(result.Chunk+n, chunks(result)-1)
		touches := func(p Result) bool {
			return p.Document == result.Document && p.First <= result.Last+1 && result.First <= p.Last+1
		}
		best := slices.IndexFunc(passages, touches)
		if best < 0 {
			passages = append(passages, result)
			continue
		}
		passages[best].absorb(result)
		// The result may bridge the gap to a second passage.
		if other := slices.IndexFunc(passages[best+1:], touches); other >= 0 {
			other += best + 1
			passages[best].absorb(passages[other])
			passages = slices.Delete(passages, other, other+1)
		}
	}
	return passages
}

func (r *Result) absorb(other Result) {
	r.First, r.Last = min(r.First, other.First), max(r.Last, other.Last)
	r.Duplicates = append(r.Duplicates, other.Duplicates...)
}
