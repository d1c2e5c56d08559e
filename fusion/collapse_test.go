package fusion_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/fusion"
)

type texts map[fusion.Key]string

func (t texts) Text(r fusion.Result) string { return t[r.Key] }

func (t texts) Fingerprint(r fusion.Result) fusion.Fingerprint {
	return fusion.NewFingerprint(t[r.Key])
}

func results(keys ...fusion.Key) (all []fusion.Result) {
	for _, key := range keys {
		all = append(all, fusion.Result{Key: key})
	}
	return all
}

func key(document string, chunk int) fusion.Key { return fusion.Key{Document: document, Chunk: chunk} }

func TestWhatCountsAsADuplicate(t *testing.T) {
	const lease = "The tenant may end this lease by written notice sent to the landlord at the address above. " +
		"The notice period is 60 days and rent is due until it has passed, as set by max_notice in plan B2."
	for change, want := range map[[2]string]bool{
		{"", ""}:                      true,
		{"The tenant", "the  Tenant"}: true,
		{"above. ", "above!\n"}:       true,
		{"sent", "mailed"}:            true,
		{"written ", ""}:              true,
		{"60", "30"}:                  false,
		{"60", "-60"}:                 false,
		{"60", "60%"}:                 false,
		{"60", "sixty"}:               false,
		{"max_notice", "min_notice"}:  false,
		{"B2", "B3"}:                  false,
		{"may end", "may not end"}:    false,
		{"sent to the landlord at the address", "given to an agent in their office"}: false,
	} {
		a, b := key("a", 0), key("b", 0)
		kept := fusion.Collapse(results(a, b), texts{a: lease, b: strings.Replace(lease, change[0], change[1], 1)}, 0)
		require.Equal(t, want, len(kept) == 1, "%q", change)
	}
	a, b := key("a", 0), key("b", 0)
	for _, pair := range [][2]string{{"refunds are allowed", "refunds are forbidden"}, {"dog bites man", "man bites dog"}, {"x > y", "x < y"}, {"", ""}} {
		require.Len(t, fusion.Collapse(results(a, b), texts{a: pair[0], b: pair[1]}, 0), 2, pair)
	}
}

func TestADuplicateNamesItsSourceAndSurvivesTheCap(t *testing.T) {
	all := texts{key("a", 0): "first", key("a", 1): "shared text", key("b", 0): "shared text"}
	kept := fusion.Collapse(results(key("a", 0), key("a", 1), key("b", 0)), all, 0)
	require.Len(t, kept, 2)
	require.Equal(t, results(key("b", 0)), kept[1].Duplicates)
	require.Equal(t, results(key("a", 0), key("b", 0)), fusion.Collapse(results(key("a", 0), key("a", 1), key("b", 0)), all, 1))
}

func TestALongDocumentDoesNotWinByItsLength(t *testing.T) {
	ranking := results(key("short", 1), key("long", 1), key("long", 2), key("long", 3))
	require.Equal(t, results(key("short", 1), key("long", 1)), fusion.Collapse(ranking, nil, 1))
}

func TestWidenCoversEachNeighbourOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const chunks = 12
		keys := rapid.SliceOfNDistinct(rapid.Map(rapid.IntRange(0, 2*chunks-1), func(n int) fusion.Key {
			return key(fmt.Sprint(n/chunks), n%chunks)
		}), 1, 10, rapid.ID).Draw(t, "hits")
		n := rapid.IntRange(1, 3).Draw(t, "neighbors")
		want, got := map[fusion.Key]int{}, map[fusion.Key]int{}
		for _, k := range keys {
			for chunk := max(k.Chunk-n, 0); chunk <= min(k.Chunk+n, chunks-1); chunk++ {
				want[key(k.Document, chunk)] = 1
			}
		}
		passages := fusion.Widen(results(keys...), n, func(fusion.Result) int { return chunks })
		for _, p := range passages {
			for chunk := p.First; chunk <= p.Last; chunk++ {
				got[key(p.Document, chunk)]++
			}
		}
		require.Equal(t, want, got)
		require.Equal(t, keys[0], passages[0].Key)
	})
}
