package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/eval"
	"github.com/braid/braid/pipeline/migrate"
	"github.com/braid/braid/pipeline/streams"
)

func (a *app) migrateCommand() *cobra.Command {
	var judged string
	var stay bool
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Change a collection's --embedder, chunking or --language, while its queries and writes go on",
		Long:  "migrate builds the collection again beside the one in use, and switches to it. Run it again to resume.",
		Example: `  braid migrate --embedder intfloat/e5-small-v2 --judged judged.jsonl
  braid migrate rollback
  braid migrate drop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var set judgedSet
			if judged != "" {
				if set, err = a.readJudged(judged); err != nil {
					return err
				}
			}
			return a.withMigration(cmd.Context(), func(m *migrate.Migration, g streams.Generations) error {
				return a.migrate(cmd.Context(), m, g, set, stay)
			})
		},
	}
	cmd.Flags().StringVar(&judged, "judged", "", "compare the two on these judged `queries`, and do not switch to a worse one")
	cmd.Flags().BoolVar(&stay, "no-switch", false, `only build it; a query with "standby": true tries it`)
	addMetricFlags(cmd.Flags())
	a.addFilterFlag(cmd.Flags())
	step := func(use, short, done string, run func(context.Context, *migrate.Migration, streams.Generations) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.withMigration(cmd.Context(), func(m *migrate.Migration, g streams.Generations) error { return run(cmd.Context(), m, g) })
			if err == nil {
				fmt.Println(done)
			}
			return err
		}}
	}
	cmd.AddCommand(
		step("rollback", "Go back to the earlier settings, with every write since", "rolled back",
			func(ctx context.Context, m *migrate.Migration, g streams.Generations) error {
				if !g.Retired {
					return errors.New("there is no earlier generation to go back to")
				}
				return m.Switch(ctx)
			}),
		step("drop", "Delete the generation that is not in use", "dropped",
			func(ctx context.Context, m *migrate.Migration, _ streams.Generations) error { return m.Drop(ctx) }),
	)
	return cmd
}

func (a *app) withMigration(ctx context.Context, use func(*migrate.Migration, streams.Generations) error) error {
	return a.withStreams(ctx, inspecting, func(nc *nats.Conn, s *streams.Streams) error {
		g, err := s.Generations(ctx, a.collection)
		if err != nil {
			return err
		}
		models := a.newShelf()
		defer models.Close()
		var progress *bar
		return use(&migrate.Migration{Conn: nc, Streams: s, Models: models, Collection: a.collection, Log: a.log, Progress: func(done, total int) {
			if progress == nil {
				progress = newBar("migrating", documentUnits, 0, int64(total))
			}
			if progress.advance(int64(done)); done >= int(progress.total) {
				progress.finish()
			}
		}}, g)
	})
}

func (a *app) migrate(ctx context.Context, m *migrate.Migration, g streams.Generations, set judgedSet, stay bool) error {
	if a.flags.Changed("embedder") || slices.ContainsFunc(creationFlags, a.flags.Changed) {
		target, err := a.changedSettings(ctx, m.Models, g.Collection)
		if err == nil {
			err = m.Begin(ctx, target)
		}
		if err != nil {
			return err
		}
	} else if g.Standby == nil || g.Retired {
		return errors.New("say what to change: --embedder, --precision, a prefix, --chunk-size, --chunk-overlap or --language")
	}
	if err := m.Fill(ctx); err != nil {
		return err
	}
	if set.queries != nil {
		if err := a.compareGenerations(ctx, m.Conn, set); err != nil {
			return err
		}
	}
	if stay {
		fmt.Println(`built; "braid migrate" switches to it`)
		return nil
	}
	if err := m.Switch(ctx); err != nil {
		return err
	}
	fmt.Println(`switched; "braid migrate rollback" goes back, until "braid migrate drop" frees the old generation`)
	return nil
}

// changedSettings lays the flags over a collection's settings. A new model brings its own prefixes and chunk size.
func (a *app) changedSettings(ctx context.Context, models embedder.Source, now streams.Collection) (_ streams.Collection, err error) {
	config, id := a.workers.Ingest, now.Model
	var model *embedder.Model
	if a.flags.Changed("embedder") {
		model, err = models.Default(ctx)
	} else {
		if a.flags.Changed("precision") {
			id.Precision = a.model.Precision
		}
		id.QueryPrefix, id.DocumentPrefix = *cmp.Or(a.model.QueryPrefix, &id.QueryPrefix), *cmp.Or(a.model.DocumentPrefix, &id.DocumentPrefix)
		if model, err = models.For(ctx, id); err == nil {
			config.ChunkSize = cmp.Or(config.ChunkSize, new(min(now.Chunking.Size, model.MaxTokens())))
		}
	}
	if err != nil {
		return now, err
	}
	if !a.flags.Changed("chunk-overlap") {
		config.ChunkOverlap = now.Chunking.Overlap
	}
	if !a.flags.Changed("language") {
		config.Language = now.Language
	}
	return config.Collection(now.Name, model)
}

func (a *app) compareGenerations(ctx context.Context, nc *nats.Conn, set judgedSet) error {
	c, err := client.New(nc, a.collection)
	if err != nil {
		return err
	}
	before, after, gain, err := eval.Compare(ctx, c, set.queries, set.metric, api.Query{Filter: a.filter}, api.Query{Filter: a.filter, Standby: true})
	if err != nil {
		return err
	}
	fmt.Printf("%s: %.4f now, %.4f after; %s\n", set.metric, before, after, describeDifference(gain))
	if after < before {
		return errors.New(`the new generation scores lower; "braid migrate" switches all the same, and "braid migrate drop" deletes it`)
	}
	return nil
}
