package ingest

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
	"github.com/braid/braid/pipeline/streams"
)

func (w *Worker) delete(ctx context.Context, write streams.Write) error {
	id, err := api.DecodeDelete(write.Body)
	if err != nil {
		return hopeless{id, err}
	}
	if nothing, err := w.neverWritten(ctx, write.Collection, write.Place.Sequence); nothing || err != nil {
		return err
	}
	log, err := w.target(ctx, write.Collection)
	if err != nil {
		return blame(id, err)
	}
	// Even an unknown id gets a tombstone: its put may still be on the way.
	_, err = w.store(ctx, log, write.Order, []draft{{id: id, build: func(context.Context, *streams.Record) (*streams.Record, error) {
		return &streams.Record{ID: id, Order: write.Order, Deleted: true}, nil
	}}})
	return err
}

func (w *Worker) put(ctx context.Context, write streams.Write, body []byte) error {
	log, err := w.target(ctx, write.Collection)
	if err != nil {
		return blame(write.HeaderID, err)
	}
	documents, err := readDocuments(write, body)
	if err != nil {
		return err
	}
	b, err := newBuilder(ctx, log.Collection, w.tools)
	if err != nil {
		return err
	}
	drafts := make([]draft, len(documents))
	for i, doc := range documents {
		drafts[i] = draft{doc.ID, b.embeds(doc), func(ctx context.Context, previous *streams.Record) (*streams.Record, error) {
			return b.build(ctx, doc, write.Order, previous)
		}}
	}
	refusals, err := w.store(ctx, log, write.Order, drafts)
	for i := 0; i < len(refusals) && err == nil; i++ {
		switch {
		case refusals[i] == nil:
		case len(documents) == 1:
			return hopeless{documents[i].ID, refusals[i]}
		default:
			err = w.failAlone(ctx, write, documents[i], refusals[i])
		}
	}
	return err
}

// failAlone lists one of a put's documents as failed, as if it had come by itself.
func (w *Worker) failAlone(ctx context.Context, write streams.Write, doc api.Document, reason error) (err error) {
	write.HeaderID, write.ContentType, write.Object = doc.ID, loader.JSON, ""
	if write.Body, err = json.Marshal(doc); err != nil {
		return err
	}
	w.count(write, hopeless{doc.ID, reason})
	return w.fail(ctx, write, hopeless{doc.ID, reason})
}

// readDocuments reads a whole put before any of it is stored. Where it names an id twice, the last wins.
func readDocuments(write streams.Write, body []byte) ([]api.Document, error) {
	var documents []api.Document
	var failure error
	var failedID string
	places, seen := map[string]int{}, 0
	for doc, err := range write.Documents(bytes.NewReader(body)) {
		if seen++; err != nil && failure == nil {
			failure, failedID = err, doc.ID
		}
		if at, repeated := places[doc.ID]; repeated {
			documents[at] = doc
		} else {
			places[doc.ID], documents = len(documents), append(documents, doc)
		}
	}
	switch {
	case failure != nil && seen > 1:
		return nil, hopeless{"", fmt.Errorf("%w; none of the put's %d documents was stored", failure, seen)}
	case failure != nil:
		return nil, hopeless{failedID, failure}
	case seen == 0:
		return nil, hopeless{write.HeaderID, api.BadRequestf("the body holds no document")}
	}
	return documents, nil
}
