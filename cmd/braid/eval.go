package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/loader"
)

// An evaluation is what eval prints.
type evaluation struct {
	Set       string `json:"set"`
	Embedder  string `json:"embedder"`
	Precision string `json:"precision,omitempty"`
	Documents int    `json:"documents"`
	Chunks    int    `json:"chunks"`
	*eval.Report
}

type evalOptions struct {
	asJSON               bool
	worst                int
	runs, baseline       string
	tolerance, failUnder float64
}

func (a *app) evalCommand() *cobra.Command {
	var options evalOptions
	cmd := &cobra.Command{
		Use:   "eval JUDGED",
		Short: "Score keyword, vector and hybrid search on judged queries",
		Long:  judgedHelp,
		Example: `  braid eval judged.jsonl
  braid eval datasets/scifact --rerank
  braid eval judged.jsonl --json > good.json; braid eval judged.jsonl --baseline good.json`,
		Args: cobra.MatchAll(needs("a file of judged queries, or a BEIR folder"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return a.evaluate(cmd.Context(), args[0], options) },
	}
	flags := cmd.Flags()
	addMetricFlags(flags)
	a.addRankingFlags(flags)
	flags.BoolVar(&options.asJSON, "json", false, "print the report as JSON")
	flags.IntVar(&options.worst, "worst", 5, "`queries` to explain")
	flags.StringVar(&options.runs, "runs", "", "write TREC runs and judgments to this `folder`")
	flags.StringVar(&options.baseline, "baseline", "", "fail if the metric, in any class, is below that of this earlier JSON `report`")
	flags.Float64Var(&options.tolerance, "tolerance", 0.005, "how far below the baseline the metric may be")
	flags.Float64Var(&options.failUnder, "fail-under", 0, "fail if the metric is below this")
	return cmd
}

func (a *app) evaluate(ctx context.Context, path string, options evalOptions) error {
	settings, err := a.flaggedQuery("any")
	if err != nil {
		return err
	}
	set, err := a.readJudged(path)
	if err != nil {
		return err
	}
	baseline, err := readBaseline(options.baseline)
	if err != nil {
		return err
	}
	var e evaluation
	if err := a.withJudged(ctx, set, func(c *client.Client, status api.StatusReply) (err error) {
		e = evaluation{set.name, status.Settings.Embedder, status.Settings.Precision, status.Documents, status.Chunks, nil}
		plan := eval.Plan{Settings: settings.With(status.Defaults), Metric: set.metric, KeywordOnly: status.Settings.Dimensions == 0, Worst: options.worst}
		e.Report, err = eval.Evaluate(ctx, c, set.queries, plan)
		return err
	}); err != nil {
		return err
	}
	var errs []error
	if options.asJSON {
		errs = append(errs, printJSON(e))
	} else {
		errs = append(errs, e.print())
	}
	if options.runs != "" {
		errs = append(errs, e.WriteTREC(options.runs, set.queries))
	}
	if baseline != nil {
		errs = append(errs, e.Regressions(baseline, options.tolerance))
	}
	if score := set.metric.Of(e.Modes[e.Final()]); score < options.failUnder {
		errs = append(errs, fmt.Errorf("%s is %.4f, under %v", set.metric, score, options.failUnder))
	}
	return errors.Join(errs...)
}

func readBaseline(path string) (*eval.Report, error) {
	if path == "" {
		return nil, nil
	}
	var report eval.Report
	file, err := os.Open(path)
	if err == nil {
		err = cmp.Or(json.UnmarshalRead(loader.Text(file), &report), file.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return &report, nil
}
