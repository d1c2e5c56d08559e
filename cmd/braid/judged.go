package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/eval"
)

const judgedHelp = `JUDGED is a file of queries and relevant ids, for the collection as it is:
  {"query": "card declined", "relevant": ["kb/42"]}     JSON Lines, or a table with those two columns
or a BEIR folder. If that has a corpus.jsonl, it is ingested first: into a temporary
folder, or with --data or --nats into the collection eval-FOLDER.`

// A judgedSet is what eval and tune work on.
type judgedSet struct {
	name    string
	queries []eval.Query
	metric  eval.Metric
	// corpus is nil where the queries are for the collection as it is.
	corpus *ingestion
}

func addMetricFlags(flags *pflag.FlagSet) {
	flags.String("metric", "ndcg", "ndcg, mrr, precision or recall, with an optional cutoff as in recall@3")
	flags.Int("k", 10, "documents of each ranking to score")
}

func (a *app) readJudged(path string) (set judgedSet, err error) {
	name, _ := a.flags.GetString("metric")
	k, _ := a.flags.GetInt("k")
	if set.metric, err = eval.ParseMetric(name, k); err != nil {
		return set, err
	}
	if set.queries, err = eval.Read(path); err != nil {
		return set, err
	}
	set.name = filepath.Base(path)
	if _, missing := os.Stat(eval.CorpusPath(path)); missing == nil {
		set.corpus, err = newIngestion([]string{eval.CorpusPath(path)})
	}
	return set, err
}

// isScratch reports whether a set's corpus would go into a temporary folder.
func (a *app) isScratch(set judgedSet) bool {
	return set.corpus != nil && !a.flags.Changed("data") && a.nats.url == ""
}

// withJudged readies the collection that a set is for, and calls use.
func (a *app) withJudged(ctx context.Context, set judgedSet, use func(*client.Client, api.StatusReply) error) (err error) {
	p := searching
	if set.corpus != nil {
		if p = writing; !a.flags.Changed("collection") {
			if a.collection = "eval-" + set.name; api.ValidateCollection(a.collection) != nil {
				a.collection = "eval"
			}
		}
	}
	if a.isScratch(set) {
		if a.data, err = os.MkdirTemp("", "braid-eval"); err != nil {
			return err
		}
		defer os.RemoveAll(a.data)
	}
	return a.withClient(ctx, p, func(c *client.Client) error {
		if set.corpus != nil {
			if err := set.corpus.run(ctx, c); err != nil {
				return err
			}
			if note("%s", set.corpus.summary()); set.corpus.failure() != nil {
				return set.corpus.failure()
			}
		}
		scope := a.filter
		if scope.IsZero() && !set.queries[0].Filter.IsZero() {
			scope = api.Nothing // each query brings the filter that the collection may require
		}
		status, err := c.Status(ctx, api.StatusRequest{Wait: patient, Filter: scope})
		if err == nil {
			err = set.checkDocuments(ctx, c, scope)
		}
		if err != nil {
			return err
		}
		return use(c, status)
	})
}

// checkDocuments tells the user of judged ids that the collection lacks, which is how ids of another form show.
func (set judgedSet) checkDocuments(ctx context.Context, c *client.Client, scope api.Filter) error {
	held := map[string]bool{}
	for doc, err := range c.List(ctx, scope) {
		if err != nil {
			return err
		}
		held[doc.ID] = true
	}
	if set.corpus != nil && scope.IsZero() && len(held) != set.corpus.report.Stored() {
		return fmt.Errorf("collection %q holds %d documents, and the corpus %d; use an empty --collection", c.Collection(), len(held), set.corpus.report.Stored())
	}
	missing, example := 0, ""
	for _, q := range set.queries {
		for id, grade := range q.Judged {
			if grade > 0 && !held[id] && q.Filter.IsZero() {
				missing, example = missing+1, min(cmp.Or(example, id), id)
			}
		}
	}
	if missing > 0 {
		note("the collection lacks the document of %s, such as %s; each counts as missed", plural(missing, "judgment"), api.Quote(example))
	}
	return nil
}
