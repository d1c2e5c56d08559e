package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/eval"
)

// An evaluation is what eval prints.
type evaluation struct {
	Set       string                   `json:"set"`
	Embedder  string                   `json:"embedder"`
	Precision string                   `json:"precision,omitempty"`
	Documents int                      `json:"documents"`
	Chunks    int                      `json:"chunks"`
	Queries   int                      `json:"queries"`
	K         int                      `json:"k"`
	Modes     map[api.Mode]eval.Scores `json:"modes"`
}

var evaluatedModes = []api.Mode{api.Keyword, api.Vector, api.Hybrid}

func (a *app) evalCommand() *cobra.Command {
	var e evaluation
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Ingest a BEIR folder, and score keyword, vector and hybrid search on it",
		Long: `eval ingests DIR/corpus.jsonl and scores the queries that DIR/qrels/test.tsv judges.
It works in a temporary folder, unless --data or --nats is given: then it uses the collection eval-DIR.`,
		Example: "  braid eval datasets/scifact",
		Args:    cobra.MatchAll(needs("a BEIR folder"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.evaluate(cmd.Context(), args[0], &e); err != nil {
				return err
			}
			if asJSON {
				return printJSON(e)
			}
			return e.print()
		},
	}
	cmd.Flags().IntVar(&e.K, "k", 10, "documents of each ranking to score")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scores as JSON")
	return cmd
}

func (a *app) evaluate(ctx context.Context, folder string, e *evaluation) error {
	if e.K < 1 || e.K > api.MaxLimit {
		return fmt.Errorf("--k is %d; it must be from 1 to %d", e.K, api.MaxLimit)
	}
	queries, err := eval.ReadQueries(folder)
	if err != nil {
		return err
	}
	job, err := newIngestion([]string{eval.CorpusPath(folder)})
	if err != nil {
		return err
	}
	e.Set, e.Queries, e.Modes = filepath.Base(folder), len(queries), map[api.Mode]eval.Scores{}
	if !a.flags.Changed("collection") {
		if a.collection = "eval-" + e.Set; api.ValidateCollection(a.collection) != nil {
			a.collection = "eval"
		}
	}
	if !a.flags.Changed("data") && a.nats.url == "" {
		if a.data, err = os.MkdirTemp("", "braid-eval"); err != nil {
			return err
		}
		defer os.RemoveAll(a.data)
	}
	return a.withClient(ctx, writing, func(c *client.Client) error {
		if err := job.run(ctx, c); err != nil {
			return err
		}
		note("%s", job.summary())
		if err := job.failure(); err != nil {
			return err
		}
		return e.measure(ctx, c, queries, job.ids)
	})
}

func (e *evaluation) measure(ctx context.Context, c *client.Client, queries []eval.Query, corpus map[string]bool) error {
	status, err := c.Status(ctx, api.StatusRequest{Wait: patient})
	if err != nil {
		return err
	}
	if status.Documents != len(corpus) {
		return fmt.Errorf("collection %q holds %d documents, and the corpus %d; use an empty --collection", c.Collection(), status.Documents, len(corpus))
	}
	missing := 0
	for _, q := range queries {
		for id, grade := range q.Judged {
			if grade > 0 && !corpus[id] {
				missing++
			}
		}
	}
	if missing > 0 {
		note("the corpus lacks the document of %s; each counts as missed", plural(missing, "judgment"))
	}
	e.Embedder, e.Precision, e.Documents, e.Chunks = status.Settings.Embedder, status.Settings.Precision, status.Documents, status.Chunks
	for _, mode := range evaluatedModes {
		if mode == api.Keyword || status.Settings.Dimensions > 0 {
			if e.Modes[mode], err = eval.Run(ctx, c, queries, mode, e.K); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *evaluation) print() error {
	fmt.Println(printable(fmt.Sprintf("%s: %d documents, %d chunks, %d queries; embedder %s %s",
		e.Set, e.Documents, e.Chunks, e.Queries, e.Embedder, e.Precision)))
	at := func(name string) []any { return []any{fmt.Sprintf("%s@%d", name, e.K)} }
	rows := [][]any{{""}, at("nDCG"), at("MRR"), at("precision"), at("recall")}
	for _, mode := range evaluatedModes {
		if s, measured := e.Modes[mode]; measured {
			rows[0] = append(rows[0], mode)
			for i, value := range []float64{s.NDCG, s.MRR, s.Precision, s.Recall} {
				rows[i+1] = append(rows[i+1], fmt.Sprintf("%.4f", value))
			}
		}
	}
	return printRows(rows...)
}
