package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/eval"
)

// A tuning is what tune prints.
type tuning struct {
	*eval.Tuning
	Applied bool `json:"applied"`
}

func (a *app) tuneCommand() *cobra.Command {
	var apply, asJSON bool
	cmd := &cobra.Command{
		Use:     "tune JUDGED",
		Short:   "Find the fusion settings under which judged queries score best",
		Long:    judgedHelp,
		Example: "  braid tune judged.jsonl --metric recall@3\n  braid tune judged.jsonl --rerank --apply",
		Args:    cobra.MatchAll(needs("a file of judged queries, or a BEIR folder"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := a.tune(cmd.Context(), args[0], apply)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(t)
			}
			return t.print(a.collection)
		},
	}
	flags := cmd.Flags()
	addMetricFlags(flags)
	a.addFilterFlag(flags)
	flags.Bool("rerank", false, "also try the reranker, at several depths")
	flags.BoolVar(&apply, "apply", false, "make the best settings the collection's defaults, on every worker")
	flags.BoolVar(&asJSON, "json", false, "print the outcome as JSON")
	return cmd
}

func (a *app) tune(ctx context.Context, path string, apply bool) (t tuning, err error) {
	set, err := a.readJudged(path)
	if err != nil {
		return t, err
	}
	if apply && a.isScratch(set) {
		return t, errors.New("--apply would change a temporary collection; name a lasting one with --data or --nats")
	}
	plan := eval.TunePlan{Metric: set.metric, Filter: a.filter}
	plan.Rerank, _ = a.flags.GetBool("rerank")
	err = a.withJudged(ctx, set, func(c *client.Client, status api.StatusReply) (err error) {
		if plan.Current = status.Defaults; status.Settings.Dimensions == 0 && !plan.Rerank {
			return errors.New("a keyword-only collection has no fusion to tune; --rerank tries the reranker")
		}
		t.Tuning, err = eval.Tune(ctx, c, set.queries, plan)
		return err
	})
	if err != nil || !apply || t.Refusal != "" {
		return t, err
	}
	t.Applied = true
	return t, a.setDefaults(ctx, a.collection, t.Best)
}

func (t tuning) print(collection string) error {
	rows := [][]any{{"current", compactJSON(t.Current)}, {fmt.Sprintf("best of %d", t.Tried), compactJSON(t.Best)}, nil,
		{t.Metric, "queries", "current", "best", "cross-validated gain ±95%"}}
	for _, c := range t.Classes {
		rows = append(rows, []any{c.Class, c.Gain.N, fmt.Sprintf("%.4f", c.Current), fmt.Sprintf("%.4f", c.Best), describeDifference(c.Gain)})
	}
	outcome := "to make it the default, run again with --apply"
	switch {
	case t.Refusal != "":
		outcome = "keep the current settings: " + t.Refusal
	case t.Applied:
		outcome = fmt.Sprintf("applied; to go back, run: braid collections defaults %s '%s'", collection, compactJSON(t.Current))
	}
	return printRows(append(rows, nil, []any{outcome})...)
}
