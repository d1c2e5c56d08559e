package fusion

import "slices"

// Texts tells [Collapse] what the results say.
type Texts interface {
	Fingerprint(Result) Fingerprint
	Text(Result) string
}

// Collapse folds each result into a better one from another document with equal
// or nearly equal text, and keeps at most perDocument results of each document.
// Nil texts turns off the first, and zero the second.
//
// Both happen in one pass. Were the cap applied afterwards, dropping a result
// would take the other documents folded into it along.
func Collapse(results []Result, texts Texts, perDocument int) []Result {
	prints := make([]Fingerprint, len(results))
	for i := 0; i < len(results) && texts != nil; i++ {
		prints[i] = texts.Fingerprint(results[i])
	}
	kept, keptPrints := make([]Result, 0, len(results)), prints[:0]
	shown := map[string]int{}
	for i, result := range results {
		twin := -1
		if texts != nil {
			twin = findTwin(kept, keptPrints, result, prints[i], texts)
		}
		switch {
		case twin >= 0:
			kept[twin].Duplicates = append(kept[twin].Duplicates, result)
		case perDocument > 0 && shown[result.Document] >= perDocument:
			continue
		default:
			kept, keptPrints = append(kept, result), append(keptPrints, prints[i])
		}
		if perDocument > 0 {
			shown[result.Document]++
		}
	}
	return slices.Clip(kept)
}

func findTwin(kept []Result, prints []Fingerprint, result Result, fingerprint Fingerprint, texts Texts) int {
	for i := range prints {
		if prints[i].resembles(fingerprint) && kept[i].Document != result.Document &&
			duplicates(prints[i], fingerprint, func() (string, string) { return texts.Text(kept[i]), texts.Text(result) }) {
			return i
		}
	}
	return -1
}
