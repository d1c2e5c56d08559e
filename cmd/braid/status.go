package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/importer"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/analyzer"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [DOC_ID]",
		Short:   "Show a collection's counts, workers and failed writes, or one document's state",
		Example: "  braid status\n  braid status docs/retry-policy.md",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			request := api.StatusRequest{Wait: patient, Filter: a.filter}
			if len(ids) > 0 {
				request.ID = ids[0]
			}
			return a.showStatus(cmd.Context(), request, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the reply as JSON")
	a.addFilterFlag(cmd.Flags())
	return cmd
}

func printDocument(id string, status api.StatusReply) error {
	rows := [][]any{{"document", id}, {"state", status.State}}
	if f := status.Failure; f != nil {
		rows = append(rows, []any{"failure", fmt.Sprintf("%s %d: %s", f.Operation, f.Sequence, f.Reason)})
	}
	if doc := status.Document; doc != nil {
		rows = append(rows, []any{"serving", fmt.Sprintf("put %d, %s", doc.Sequence, plural(doc.Chunks, "chunk"))}, []any{"sha256", doc.Hash})
	}
	return printRows(rows...)
}

// An overview is a status, and what only an operator can see.
type overview struct {
	api.StatusReply
	Workers  []admin.Worker `json:"workers,omitempty"`
	Failures []api.Failure  `json:"failures,omitempty"`
	// counted is false where a required filter hides the number of documents.
	counted bool
}

func (a *app) showStatus(ctx context.Context, request api.StatusRequest, asJSON bool) (err error) {
	var undo cleanups
	defer undo.run(&err)
	nc, h, err := a.reach(ctx, inspecting, &undo)
	if err != nil {
		return err
	}
	c, err := client.New(nc, a.collection)
	if err != nil {
		return err
	}
	if request.ID != "" {
		request.ID = importer.Resolve(ctx, c, request.ID)
	}
	o := overview{counted: true}
	if o.StatusReply, err = c.Status(ctx, request); api.CodeOf(err) == api.Forbidden && request.ID == "" && request.Filter.IsZero() {
		note("documents are not counted: %v", err)
		request.Filter, o.counted = api.Nothing, false
		o.StatusReply, err = c.Status(ctx, request)
	}
	// A client with its own inbox prefix is confined to the collection's subjects.
	operator := a.nats.inboxPrefix == ""
	if err == nil && request.ID == "" && operator && h == nil {
		o.Workers, err = admin.Workers(ctx, nc, a.collection)
	}
	if err == nil && request.ID == "" && o.Failed > 0 {
		o.Failures, err = firstFailures(ctx, nc, c, operator && !o.counted)
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(o)
	case request.ID != "":
		return printDocument(request.ID, o.StatusReply)
	}
	return o.print()
}

// firstFailures asks a worker, or reads the stream itself to see the reasons that a worker withholds.
func firstFailures(ctx context.Context, nc *nats.Conn, c *client.Client, directly bool) (first []api.Failure, err error) {
	failures := c.Failures(ctx)
	if directly {
		s, err := streams.Open(ctx, nc, streams.Config{})
		if err != nil {
			return nil, err
		}
		failures = func(yield func(api.Failure, error) bool) {
			for failure, err := range s.Failures.All(ctx, c.Collection(), 0) {
				if err != nil {
					yield(api.Failure{}, err)
				} else if !yield(*failure.Report(), nil) {
					return
				}
			}
		}
	}
	for failure, err := range failures {
		if first = append(first, failure); err != nil || len(first) == problemsShown {
			return first, err
		}
	}
	return first, nil
}

func (o overview) print() error {
	name, model := o.Collection, o.Settings.Embedder
	if !o.Exists {
		name += " (not created yet)"
	}
	if s := o.Settings; s.Precision != "" {
		model += fmt.Sprintf(" (%s, %d dimensions)", s.Precision, s.Dimensions)
	}
	rows := [][]any{{"collection", name}, {"embedder", model}}
	if o.Exists && o.Settings.Language != analyzer.DefaultLanguage {
		rows = append(rows, []any{"language", o.Settings.Language})
	}
	if o.Defaults != (api.Defaults{}) {
		rows = append(rows, []any{"defaults", compactJSON(o.Defaults)})
	}
	if s := o.Standby; s != nil {
		rows = append(rows, []any{"standby", fmt.Sprintf("%s, chunks of %d, language %s", s.Embedder, s.ChunkSize, s.Language)})
	}
	if e := o.Experiment; e != nil {
		rows = append(rows, []any{"experiment", fmt.Sprintf("%s against %s", compactJSON(e.A), compactJSON(e.B))})
	}
	if o.counted {
		rows = append(rows, []any{"documents", o.Documents}, []any{"chunks", o.Chunks})
	}
	rows = append(rows, []any{"pending", o.Pending}, []any{"failed", o.Failed})
	if o.Unconfirmed != nil {
		rows = append(rows, []any{"Qdrant lag", *o.Unconfirmed})
	}
	if len(o.Workers) > 0 {
		rows = append(rows, nil, []any{"worker", "roles", "lag"})
	}
	for _, w := range o.Workers {
		var lag any = "-"
		if w.Lag != nil {
			lag = *w.Lag
		}
		rows = append(rows, []any{w, strings.Join(w.Roles, ","), lag})
	}
	if len(o.Failures) > 0 {
		rows = append(rows, nil, []any{"sequence", "write", "id", "reason"})
	}
	for _, f := range o.Failures {
		rows = append(rows, []any{f.Sequence, f.Operation, f.ID, f.Reason})
	}
	if more := o.Failed - len(o.Failures); more > 0 {
		rows = append(rows, []any{fmt.Sprintf("and %d more", more)})
	}
	return printRows(rows...)
}
