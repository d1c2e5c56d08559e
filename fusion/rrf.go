package fusion

// RRF is reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009). A chunk scores
//
//	Σ weight / (k + rank)
//
// over the lists that hold it, with ranks from 1. The usual k is 60; a smaller
// one favours each list's own best over agreement between the lists.
func RRF(k float64, lists ...List) []Result {
	return fuse(lists, func(list List) func(int) float64 {
		return func(position int) float64 { return list.Weight / (k + float64(position+1)) }
	})
}
