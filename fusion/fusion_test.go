package fusion_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/fusion"
)

// ranked makes a list of documents, best first.
func ranked(documents string) fusion.List {
	list := fusion.List{Weight: 1}
	for i, id := range strings.Fields(documents) {
		list.Candidates = append(list.Candidates, fusion.Candidate{Key: fusion.Key{Document: id}, Score: -float64(i)})
	}
	return list
}

func scored(documents string, scores ...float64) fusion.List {
	list := ranked(documents)
	for i := range list.Candidates {
		list.Candidates[i].Score = scores[i]
	}
	return list
}

func requireRanking(t *testing.T, results []fusion.Result, documents string, scores ...float64) {
	t.Helper()
	var order []string
	for i, result := range results {
		order = append(order, result.Document)
		require.InDelta(t, scores[i], result.Score, 0.0005, result.Document)
	}
	require.Equal(t, documents, strings.Join(order, " "))
}

func TestRRFRewardsAgreement(t *testing.T) {
	results := fusion.RRF(60, ranked("error-codes retry-policy billing-faq"), ranked("payment-failures retry-policy checkout-errors"))
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprintf("%s %.4f %v", r.Document, r.Score, r.Ranks))
	}
	require.Equal(t, []string{
		"retry-policy 0.0323 [2 2]", "error-codes 0.0164 [1 0]", "payment-failures 0.0164 [0 1]", "billing-faq 0.0159 [3 0]", "checkout-errors 0.0159 [0 3]",
	}, got)
}

func TestRRFCountsFromOneAndSums(t *testing.T) {
	results := fusion.RRF(60, ranked("k1 k2 z"), ranked("v1 v2 z"))
	for i, want := range []float64{1.0/63 + 1.0/63, 1.0 / 61, 1.0 / 61, 1.0 / 62, 1.0 / 62} {
		require.InEpsilon(t, want, results[i].Score, 1e-12)
	}
	require.Equal(t, "m", fusion.RRF(60, ranked("a m"), ranked("b m"))[0].Document)
	requireRanking(t, fusion.RRF(1, ranked("a b c z"), ranked("d e f z"))[:3], "a d z", 0.5, 0.5, 0.4)
	requireRanking(t, fusion.RRF(60, ranked("a b c z"), ranked("d e f z"))[:1], "z", 2.0/64)
}

func TestRRFGivesElasticsearchsDocumentedScores(t *testing.T) {
	requireRanking(t, fusion.RRF(1, ranked("4 3 2 1"), ranked("3 2 1 5")), "3 2 4 1 5", 0.8333, 0.5833, 0.5, 0.45, 0.2)
	requireRanking(t, fusion.RRF(1, ranked("1 2 3 4"), ranked("5 4 3 1 2")), "1 4 2 3 5", 0.7, 0.5333, 0.5, 0.5, 0.5)
	requireRanking(t, fusion.RRF(1, ranked("1 2"), ranked("5 4")), "1 5 2 4", 0.5, 0.5, 0.3333, 0.3333)
}

func TestNormalizers(t *testing.T) {
	keyword, vector := scored("a b c", 10, 9, 1), scored("b c a", 0.801, 0.8005, 0.8)
	requireRanking(t, fusion.Weighted(fusion.Bounded, keyword, vector), "a b c", 0.9994, 0.950, 0.5497)
	requireRanking(t, fusion.Weighted(fusion.MinMax, keyword, vector), "b a c", 0.9444, 0.5, 0.25)
	requireRanking(t, fusion.Weighted(fusion.Max, keyword), "a b c", 1, 0.9, 0.1)
	requireRanking(t, fusion.Weighted(fusion.Max, scored("a b", -0.1, -0.3)), "a b", 1, 0)
	requireRanking(t, fusion.Weighted(fusion.Distribution, scored("a b c", 3, 2, 1)), "a b c", 0.6667, 0.5, 0.3333)
	keyword.Floor = 5
	requireRanking(t, fusion.Weighted(fusion.Bounded, keyword), "a b c", 1, 0.8, 0)
}

var normalizers = []fusion.Normalizer{fusion.MinMax, fusion.Max, fusion.Bounded, fusion.Distribution}

func TestALoneMatchAndEqualMatchesScoreAboveZero(t *testing.T) {
	for i, want := range []float64{1, 1, 1, 0.5} {
		requireRanking(t, fusion.Weighted(normalizers[i], scored("a", 8.3), ranked("")), "a", want/2)
		requireRanking(t, fusion.Weighted(normalizers[i], scored("c b a", 8.3, 8.3, 8.3)), "a b c", want, want, want)
	}
}

func TestFusionProperties(t *testing.T) {
	lists := rapid.Custom(func(t *rapid.T) fusion.List {
		list := fusion.List{Weight: rapid.SampledFrom([]float64{0.1, 1, 3}).Draw(t, "weight")}
		list.Candidates = []fusion.Candidate{{Key: fusion.Key{Document: "z-best"}, Score: 100}}
		for _, id := range rapid.SliceOfDistinct(rapid.IntRange(0, 12), rapid.ID).Draw(t, "ids") {
			score := list.Candidates[len(list.Candidates)-1].Score * rapid.Float64Range(0.5, 0.99).Draw(t, "drop")
			list.Candidates = append(list.Candidates, fusion.Candidate{Key: fusion.Key{Document: fmt.Sprint(id / 2), Chunk: id % 2}, Score: score})
		}
		return list
	})
	rapid.Check(t, func(t *rapid.T) {
		fuse := func(lists ...fusion.List) []fusion.Result { return fusion.RRF(60, lists...) }
		if method := rapid.IntRange(0, 4).Draw(t, "method"); method < 4 {
			fuse = func(lists ...fusion.List) []fusion.Result { return fusion.Weighted(normalizers[method], lists...) }
		}
		a, b := lists.Draw(t, "a"), lists.Draw(t, "b")
		results, swapped := fuse(a, b), fuse(b, a)
		require.Equal(t, "z-best", results[0].Document, "the best on both sides wins")
		require.True(t, slices.IsSortedFunc(results, func(x, y fusion.Result) int {
			return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.Document, y.Document), cmp.Compare(x.Chunk, y.Chunk))
		}))
		placed := 0
		for i, result := range results {
			require.Equal(t, result.Key, swapped[i].Key, "the order of the lists does not matter")
			require.False(t, math.IsNaN(result.Score))
			for j, list := range []fusion.List{a, b} {
				if rank := result.Ranks[j]; rank > 0 {
					require.Equal(t, result.Key, list.Candidates[rank-1].Key)
					placed++
				}
			}
		}
		require.Equal(t, len(a.Candidates)+len(b.Candidates), placed)

		b.Weight = 0
		results = fuse(a, b)
		require.Len(t, results, len(a.Candidates))
		for i, result := range results {
			require.Equal(t, a.Candidates[i].Key, result.Key, "a weight of zero leaves the other side's order")
		}
	})
}

func ExampleRRF() {
	keyword := fusion.List{Weight: 1, Candidates: []fusion.Candidate{{Key: fusion.Key{Document: "codes"}}, {Key: fusion.Key{Document: "retries"}}}}
	vector := fusion.List{Weight: 1, Candidates: []fusion.Candidate{{Key: fusion.Key{Document: "declines"}}, {Key: fusion.Key{Document: "retries"}}}}
	for _, result := range fusion.RRF(60, keyword, vector) {
		fmt.Printf("%s %.4f\n", result.Document, result.Score)
	}
	// Output:
	// retries 0.0323
	// codes 0.0164
	// declines 0.0164
}
