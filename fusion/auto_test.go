package fusion_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/fusion"
)

func TestAutoWeighsEachSideByItsLead(t *testing.T) {
	r := fusion.Retrieved{
		Keyword: scored("k x", 8, 2).Candidates, Vector: scored("v x z", 0.6, 0.4, 0.2).Candidates,
		Evidence: api.Evidence{Perfect: 10, Coverage: 1},
	}
	const keyword, vector = 8.0 / 10, 2.2 * (0.6 - 0.2) / (1 - 0.2)
	const share = vector / (keyword + vector)
	results, weighing := fusion.Combine(api.Query{}, r)
	requireRanking(t, results, "v k x z", share, 1-share, (1-share)*2/8+share/2, 0)
	require.Equal(t, "the best keyword score stands out by 0.80 and the best cosine by 0.50", weighing.Reason)

	first := func(change func(*fusion.Retrieved)) (string, string) {
		changed := r
		change(&changed)
		results, weighing := fusion.Combine(api.Query{}, changed)
		return results[0].Document, weighing.Reason
	}
	for reason, change := range map[string]func(*fusion.Retrieved){
		"rare identifier":         func(r *fusion.Retrieved) { r.Evidence.RareIdentifier = true },
		"the model knows 50%":     func(r *fusion.Retrieved) { r.Evidence.Coverage = 0.5 },
		"the best cosine by 0.03": func(r *fusion.Retrieved) { r.Vector = scored("v x z", 0.61, 0.605, 0.6).Candidates },
		"only the keyword side":   func(r *fusion.Retrieved) { r.Vector = nil },
	} {
		document, given := first(change)
		require.Equal(t, "k", document, reason)
		require.Contains(t, given, reason)
	}
}

func drawSide(t *rapid.T, low, high float64) []fusion.Candidate {
	var side []fusion.Candidate
	for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(0, 20), 0, 12, rapid.ID).Draw(t, "ids") {
		side = append(side, fusion.Candidate{Key: fusion.Key{Document: fmt.Sprint(id)}, Score: math.Round(100*rapid.Float64Range(low, high).Draw(t, "score")) / 100})
	}
	slices.SortFunc(side, func(a, b fusion.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return side
}

func TestAutoProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := fusion.Retrieved{Keyword: drawSide(t, 0.1, 30), Vector: drawSide(t, -1, 1), Evidence: api.Evidence{
			Perfect: rapid.Float64Range(0, 40).Draw(t, "perfect"), Coverage: rapid.Float64Range(0, 1).Draw(t, "coverage"), RareIdentifier: rapid.Bool().Draw(t, "rare"),
		}}
		results, weighing := fusion.Combine(api.Query{}, r)
		require.InDelta(t, 1, weighing.Weights.Keyword+weighing.Weights.Vector, 1e-12)
		kept := map[string]bool{}
		for _, result := range results {
			require.True(t, result.Score >= 0 && result.Score <= 1+1e-12, result.Score)
			kept[result.Document] = true
		}
		for _, c := range slices.Concat(r.Keyword, r.Vector) {
			require.True(t, kept[c.Document], "no candidate is lost")
		}

		// A model that squeezes all its cosines towards 1, as many do, gets the same say.
		r.Vector = slices.Clone(r.Vector)
		for i := range r.Vector {
			r.Vector[i].Score = 0.75 + r.Vector[i].Score/4
		}
		_, squeezed := fusion.Combine(api.Query{}, r)
		require.InDelta(t, weighing.Weights.Vector, squeezed.Weights.Vector, 1e-6)
	})
}

func TestDiversifyPutsAnUnlikeResultAheadOfARepeat(t *testing.T) {
	alike := func(a, b fusion.Result) float64 {
		if a.Document[0] == b.Document[0] {
			return 1
		}
		return 0
	}
	for lambda, want := range map[float64]string{1: "a1 a2 b1 c1", 0.6: "a1 b1 a2 c1", 0: "a1 b1 c1 a2"} {
		results := fusion.Weighted(fusion.Raw, scored("a1 a2 b1 c1", 1, 0.9, 0.5, 0))
		fusion.Diversify(results, lambda, alike)
		require.Equal(t, want, fmt.Sprint(results[0].Document, " ", results[1].Document, " ", results[2].Document, " ", results[3].Document))
	}
}

func TestScoresNeverRiseAfterRescoring(t *testing.T) {
	results := fusion.Weighted(fusion.Raw, scored("a b c d", 4, 3, 2, 1))
	fusion.Rescore(results, []float64{-7, 2})
	requireRanking(t, results, "b a c d", 2, -7, -7, -7)
}
