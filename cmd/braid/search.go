package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
)

func (a *app) searchCommand() *cobra.Command {
	var q api.Query
	var paths []string
	var asJSON bool
	var color string
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search a collection",
		Example: `  braid search "ERR 1042 billing retry"
  braid search --ingest examples/support "card declined"
  braid search --filter '{"team": "billing"}' --json refunds
  braid search -- --dry-run`,
		Args: needs("a query"),
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			q.Text, q.Filter = strings.Join(words, " "), a.filter
			completeQuery(&q, cmd.Flags())
			style, err := chooseStyle(color, os.Stdout)
			if err = errors.Join(err, q.Validate()); err != nil {
				return err
			}
			p, job := searching, &ingestion{}
			if len(paths) > 0 {
				if job, err = newIngestion(paths); err != nil {
					return err
				}
				p = writing
			} else if q.Mode == api.Keyword {
				p = inspecting
			}
			return a.withClient(cmd.Context(), p, func(c *client.Client) error {
				if p == writing {
					if err := job.run(cmd.Context(), c); err != nil {
						return err
					}
					note("%s", job.summary())
				}
				reply, err := c.Query(cmd.Context(), q)
				if err != nil {
					return cmp.Or(job.failure(), err)
				}
				if asJSON {
					return errors.Join(printJSON(reply), job.failure())
				}
				style.printReply(os.Stdout, q, reply)
				return job.failure()
			})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&paths, "ingest", nil, "ingest this `path` first; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print the reply as JSON")
	flags.StringVar(&color, "color", "auto", "highlight matches: auto, always or never")
	a.addFilterFlag(flags)
	addQueryFlags(&q, flags)
	return cmd
}

func addQueryFlags(q *api.Query, flags *pflag.FlagSet) {
	q.Limit = flags.IntP("limit", "n", api.DefaultLimit, "hits to return")
	flags.IntVar(&q.Offset, "offset", 0, "hits to skip")
	flags.StringVar((*string)(&q.Mode), "mode", string(api.Hybrid), "hybrid, keyword or vector")
	flags.StringVar((*string)(&q.Fusion.Method), "fusion", "", "fusion `method`: rrf or weighted (default rrf)")
	flags.StringVar((*string)(&q.Fusion.Normalizer), "normalizer", "", "for weighted fusion: minmax, max, bounded or distribution")
	flags.Float64("rrf-k", api.DefaultK, "rank constant of RRF")
	flags.Float64("keyword-weight", 1, "weight of the keyword side")
	flags.Float64("vector-weight", 1, "weight of the vector side")
	flags.Int("candidates", api.DefaultCandidates, "chunks that each side returns")
	flags.Float64("min-score", 0, "drop hits that score less (default: none)")
	flags.IntVar(&q.PerDocument, "per-document", 0, "most hits from one document (default: no cap)")
	flags.IntVar(&q.Neighbors, "neighbors", 0, "`chunks` to add on each side of a hit")
}

// completeQuery sets the fields for which absent differs from any value.
func completeQuery(q *api.Query, flags *pflag.FlagSet) {
	number := func(name string) *float64 { return ifSet(flags, name, flags.GetFloat64) }
	q.Fusion.K, q.MinScore = number("rrf-k"), number("min-score")
	q.Fusion.Weights = api.Sides[float64]{Keyword: number("keyword-weight"), Vector: number("vector-weight")}
	depth := ifSet(flags, "candidates", flags.GetInt)
	q.Candidates = api.Sides[int]{Keyword: depth, Vector: depth}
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
