package query

import (
	"context"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// status reads in the order in which a write moves: the inbox, the failures,
// the log. A write that moves on meanwhile is then seen twice, and never missed.
func (s *Service) status(ctx context.Context, collection string, r api.StatusRequest) ([]byte, error) {
	if err := api.ValidateCollection(collection); err != nil {
		return nil, err
	}
	catalog, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	reply := api.StatusReply{Collection: collection, Defaults: catalog.Defaults[collection]}
	if s.Reranker != nil {
		reply.Reranker = s.Reranker.Name()
	}
	if s.LLM != nil {
		reply.LLM = s.LLM.Name
	}
	if g, migrating := catalog.Migrating[collection]; migrating {
		reply.Standby = new(g.Standby.Settings())
	}
	if running := catalog.Experiments[collection]; running.ID != "" && !running.Stopped {
		reply.Experiment = &running
	}
	if reply.Pending, err = s.Streams.Inbox.Pending(ctx, collection); err != nil {
		return nil, err
	}
	var failure *streams.Failure
	switch {
	case r.Sequence != 0:
		reply.State, failure, err = s.writeState(ctx, collection, r.Sequence)
	case r.ID != "":
		reply.State, failure, err = s.documentState(ctx, collection, r.ID)
	}
	if err != nil {
		return nil, err
	}
	if failure != nil {
		reply.Failure = s.report(failure)
	}
	if reply.Failed, err = s.Streams.Failures.Count(ctx, collection); err != nil {
		return nil, err
	}
	// A progress bar that polls a busy collection should not force a batch each time.
	if err := s.describeIndex(ctx, &reply, r, reply.Pending == 0 || reply.State != "" || r.After > 0); err != nil {
		return nil, err
	}
	if r.ID != "" && reply.Document == nil && s.protects(collection) {
		reply.State, reply.Failure = api.Unknown, nil // the caller may not learn that the id is in use
	}
	return s.encode(reply)
}

func (s *Service) writeState(ctx context.Context, collection string, sequence uint64) (api.State, *streams.Failure, error) {
	end, err := s.Streams.Inbox.End(ctx)
	if err != nil || sequence > end.Sequence {
		return api.Unknown, nil, err
	}
	if waiting, err := s.Streams.Inbox.Holds(ctx, collection, sequence); err != nil || waiting {
		return api.Pending, nil, err
	}
	failure, err := s.Streams.Failures.OfWrite(ctx, collection, streams.Order{Epoch: end.Epoch, Sequence: sequence})
	if failure != nil {
		return api.Failed, failure, err
	}
	return api.Done, nil, err
}

// documentState returns Unknown if neither the inbox nor the failures name the document.
func (s *Service) documentState(ctx context.Context, collection, id string) (api.State, *streams.Failure, error) {
	if waiting, err := s.pending.holds(ctx, s.Streams.Inbox, collection, id); err != nil || waiting {
		return api.Pending, nil, err
	}
	state := api.Unknown
	var latest *streams.Failure
	for failure, err := range s.Streams.Failures.OfDocument(ctx, collection, id) {
		if err != nil {
			return state, nil, err
		}
		if latest == nil || latest.Write.Order.Before(failure.Write.Order) {
			state, latest = api.Failed, failure
		}
	}
	return state, latest, nil
}

func (s *Service) describeIndex(ctx context.Context, reply *api.StatusReply, r api.StatusRequest, fresh bool) error {
	v, err := s.open(ctx, reply.Collection, fresh)
	if api.CodeOf(err) == api.NotFound {
		reply.Settings.Embedder = s.Models.DefaultName()
		return nil
	}
	if err != nil {
		return err
	}
	defer v.Release()
	reply.Exists, reply.Settings = true, v.replica.Log.Collection.Settings()
	reply.Documents, reply.Chunks = v.Documents, v.Corpus.Select(r.Filter).Size
	if !r.Filter.IsZero() {
		reply.Documents = 0
		for doc := range v.Corpus.Documents(0) {
			if r.Filter.Match(doc.Metadata) {
				reply.Documents++
			}
		}
	}
	if s.Qdrant != nil && reply.Settings.Dimensions > 0 && fresh {
		copied, err := s.Qdrant.Refresh(ctx, v.replica)
		if err != nil {
			return err
		}
		reply.Unconfirmed = new(int(v.Version - min(v.Version, copied)))
	}
	if r.ID == "" {
		return nil
	}
	entry, err := v.replica.Log.Latest(ctx, r.ID)
	if err != nil || entry.Record == nil || !r.Filter.Match(entry.Metadata) {
		return err
	}
	stored := api.Deleted
	if !entry.Deleted {
		stored, reply.Document = api.Indexed, new(entry.Summary())
	}
	switch {
	case reply.State != api.Unknown:
	case entry.Version > v.Version:
		reply.State = api.Pending
	default:
		reply.State = stored
	}
	return nil
}
