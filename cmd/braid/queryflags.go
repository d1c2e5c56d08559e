package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/braid/braid/api"
)

// addRankingFlags adds the flags that change how a query ranks. None has a value of its own: what is not given is the collection's to say.
func (a *app) addRankingFlags(flags *pflag.FlagSet) {
	q := &a.query
	a.addFilterFlag(flags)
	flags.StringVar((*string)(&q.Fusion.Method), "fusion", "", "fusion `method`: auto, rrf or weighted (default auto)")
	flags.StringVar((*string)(&q.Fusion.Normalizer), "normalizer", "", "for weighted fusion: minmax, max, bounded or distribution")
	flags.Float64("rrf-k", api.DefaultK, "rank constant of RRF")
	flags.Float64("keyword-weight", 1, "weight of the keyword side")
	flags.Float64("vector-weight", 1, "weight of the vector side")
	flags.BoolVar(&q.Fusion.Route, "route", false, "let the keyword side alone answer a short query whose identifier it finds")
	flags.Int("candidates", api.DefaultCandidates, "chunks that each side returns")
	flags.BoolVar(&q.Phrases, "phrases", false, `require each "quoted phrase" of the query`)
	flags.Bool("rerank", false, "reorder the best hits with the reranker")
	flags.IntVar(&q.RerankDepth, "rerank-depth", 0, "`hits` to rerank (default 30)")
	flags.Float64("mmr", 0, "trade relevance, at 1, for diversity, at 0 (default: off)")
	flags.Float64("min-score", 0, "drop hits that score less (default: none)")
}

// addQueryFlags adds the flags of a whole query.
func (a *app) addQueryFlags(flags *pflag.FlagSet) {
	q := &a.query
	a.addRankingFlags(flags)
	flags.IntP("limit", "n", api.DefaultLimit, "hits to return")
	flags.IntVar(&q.Offset, "offset", 0, "hits to skip")
	flags.StringVar((*string)(&q.Mode), "mode", "", "hybrid, keyword or vector (default hybrid)")
	flags.IntVar(&q.PerDocument, "per-document", 0, "most hits from one document (default: no cap)")
	flags.IntVar(&q.Neighbors, "neighbors", 0, "`chunks` to add on each side of a hit")
	flags.Bool("dedup", true, "fold equal passages of different documents into one hit")
}

// flaggedQuery returns the query that the flags describe.
func (a *app) flaggedQuery(text string) (api.Query, error) {
	q, flags := a.query, a.flags
	number := func(name string) *float64 { return ifSet(flags, name, flags.GetFloat64) }
	q.Text, q.Filter, q.Limit = text, a.filter, ifSet(flags, "limit", flags.GetInt)
	q.Fusion.K, q.MinScore, q.MMR = number("rrf-k"), number("min-score"), number("mmr")
	q.Fusion.Weights = api.Sides[float64]{Keyword: number("keyword-weight"), Vector: number("vector-weight")}
	depth := ifSet(flags, "candidates", flags.GetInt)
	q.Candidates = api.Sides[int]{Keyword: depth, Vector: depth}
	q.Rerank, q.Dedup = ifSet(flags, "rerank", flags.GetBool), ifSet(flags, "dedup", flags.GetBool)
	return q, q.Validate()
}

func (a *app) addFilterFlag(flags *pflag.FlagSet) {
	flags.Var(filterFlag{&a.filter}, "filter", `metadata filter, such as '{"year": {"$gte": 2024}}'`)
}

type filterFlag struct{ *api.Filter }

func (f filterFlag) Type() string { return "JSON" }

func (f filterFlag) Set(text string) error {
	if !f.IsZero() {
		return errors.New("give one filter; join conditions with $and")
	}
	return api.Decode([]byte(text), f.Filter)
}
