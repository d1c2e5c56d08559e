package fusion

// Weighted is score fusion. A chunk scores the weighted mean of its normalized scores,
//
//	Σ weight · normalize(score) / Σ weight
//
// where a list that lacks it counts as 0.
func Weighted(normalize Normalizer, lists ...List) []Result {
	total := 0.0
	for _, list := range lists {
		total += list.Weight
	}
	return fuse(lists, func(list List) func(int) float64 {
		scale := normalize(list)
		return func(position int) float64 { return list.Weight / total * scale(list.Candidates[position].Score) }
	})
}
