package fusion

import (
	"fmt"
	"strings"

	"github.com/braid/braid/api"
)

const (
	// vectorTrust converts a lead on the vector side into one on the keyword side.
	vectorTrust = 2.2
	// identifierTrust is for the keyword side when it has found a rare identifier, which a model cannot tell from its neighbours.
	identifierTrust = 3
	// leastShare keeps a side that is not trusted from being silent: it still orders what the other lacks.
	leastShare = 0.02
)

// weigh is the auto method. A side's weight is its lead: how far its best score stands
// above its last, as a share of what a perfect match scores. A side that is blind to a
// query scores all its candidates alike, and so has little say. The vector side's weight
// also falls with the square of the share of the query's words that the model knows.
func weigh(keyword, vector List, e api.Evidence) (vectorShare float64, reason string) {
	switch {
	case len(keyword.Candidates) == 0 && len(vector.Candidates) == 0:
		return 0.5, "neither side has a candidate"
	case len(keyword.Candidates) == 0:
		return 1 - leastShare, "only the vector side has candidates"
	case len(vector.Candidates) == 0:
		return leastShare, "only the keyword side has candidates"
	}
	const tiny = 1e-9
	keywordLead := (keyword.highest() - keyword.Floor) / max(e.Perfect, tiny)
	vectorLead := (vector.highest() - vector.Floor) / max(1-vector.Floor, tiny)
	k, v := keywordLead, vectorLead*vectorTrust*e.Coverage*e.Coverage

	var reasons []string
	if e.RareIdentifier {
		k, reasons = k*identifierTrust, append(reasons, "the best keyword hit holds a rare identifier of the query")
	}
	if e.Coverage < 1 {
		reasons = append(reasons, fmt.Sprintf("the model knows %.0f%% of the query's words", 100*e.Coverage))
	}
	reasons = append(reasons, fmt.Sprintf("the best keyword score stands out by %.2f and the best cosine by %.2f", keywordLead, vectorLead))
	return min(max((v+tiny)/(k+v+2*tiny), leastShare), 1-leastShare), strings.Join(reasons, "; ")
}

// aboveFloor maps a list's Floor to 0 and its highest score to 1.
func aboveFloor(list List) func(float64) float64 { return between(list.Floor, list.highest()) }
