package qdrant

import (
	"cmp"
	"context"
	"fmt"

	pb "github.com/qdrant/go-client/qdrant"

	"github.com/braid/braid/api"
	"github.com/braid/braid/retriever"
)

const (
	// mostFetched bounds a search among old versions or equal scores.
	mostFetched = 50_000
	leastBeam   = 100
)

var _ retriever.Retriever = (*Collection)(nil)

// Retrieve implements [retriever.Retriever], for the chunks that have been added.
// Points of versions that the corpus lacks are passed over, and more are fetched
// until enough remain and the last of them ties with none that is left.
func (c *Collection) Retrieve(ctx context.Context, q retriever.Query) ([]retriever.Hit, error) {
	return c.retrieve(ctx, q, q.Filter) // applied again, so that no fault of Qdrant's can leak a document
}

func (c *Collection) retrieve(ctx context.Context, q retriever.Query, guard api.Filter) ([]retriever.Hit, error) {
	request := &pb.QueryPoints{CollectionName: c.Name, Query: pb.NewQueryDense(q.Vector), Params: &pb.SearchParams{}}
	if !q.Filter.IsZero() {
		request.Filter = &pb.Filter{Must: []*pb.Condition{translate(q.Filter.Condition())}}
	}
	if c.quantization != nil {
		request.Params.Quantization = &pb.QuantizationSearchParams{Rescore: new(true), Oversampling: new(3.0)}
	}
	for limit := q.Limit + q.Limit/32 + 1; ; limit = min(4*limit, mostFetched) {
		request.Limit, request.Params.HnswEf = new(uint64(limit)), new(uint64(max(limit, leastBeam)))
		points, err := c.client.Query(ctx, request)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		top, resolved := retriever.NewTop(q), 0
		for _, point := range points {
			id := PointID(point.GetId().GetNum())
			if doc := q.Corpus.Version(id.Version()); doc != nil && id.Chunk() < doc.Chunks && guard.Match(doc.Metadata) {
				top.Offer(doc.Slots[id.Chunk()], float64(point.GetScore()))
				resolved++
			}
		}
		switch {
		case len(points) < limit || float64(points[limit-1].GetScore()) < top.Floor() || limit == mostFetched && resolved >= q.Limit:
			return top.Hits(), nil
		case limit == mostFetched:
			return nil, fmt.Errorf("only %d of the nearest %d points are of current documents", resolved, limit)
		}
	}
}
