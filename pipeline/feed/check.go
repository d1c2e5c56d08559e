package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/braid/braid/internal/raw"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
)

// Check compares Qdrant with a log, and returns what is wrong. With repair it removes points that
// should be gone, and starts the feed over if any is missing or differs. Writes may go on meanwhile.
func Check(ctx context.Context, s *streams.Streams, server *qdrant.Server, log *streams.Log, grace time.Duration, repair bool) ([]string, error) {
	current, err := s.Feed(ctx, log.Collection.Generation)
	if err != nil || current.Name == "" {
		return nil, err
	}
	copied, err := log.Copied(ctx, current)
	if err != nil {
		return nil, err
	}
	// Points first, and the log after: then the log accounts for every point that was seen.
	type summary struct {
		key    string
		vector uint64
	}
	points, stored := server.Collection(current.Name), map[qdrant.PointID]summary{}
	err = points.Scan(ctx, func(p qdrant.Point) { stored[p.ID] = summary{p.Key, xxhash.Sum64(raw.Bytes(p.Vector))} })
	if err != nil && !qdrant.IsLost(err) {
		return nil, err
	}
	wrong, recent := 0, map[string]bool{}
	if err := log.Replay(ctx, func(entry streams.Entry) error {
		key := streams.DocumentKey(entry.ID)
		recent[key] = time.Since(entry.Time) < 3*grace
		for i, chunk := range entry.Chunks {
			id := qdrant.NewPointID(entry.Version, i)
			if entry.Version <= copied && stored[id] != (summary{key, xxhash.Sum64(raw.Bytes(chunk.Vector))}) {
				wrong++
			}
			delete(stored, id)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var stale []qdrant.PointID
	for id, point := range stored {
		if !recent[point.key] {
			stale = append(stale, id)
		}
	}
	var problems []string
	if wrong > 0 {
		problems = append(problems, fmt.Sprintf("%d chunks are missing from Qdrant, or differ", wrong))
	}
	if len(stale) > 0 {
		problems = append(problems, fmt.Sprintf("%d points in Qdrant belong to no current document", len(stale)))
	}
	switch {
	case repair && wrong > 0:
		return problems, startOver(ctx, s, server, log, current)
	case repair:
		return problems, points.Remove(ctx, slices.Clip(stale))
	}
	return problems, nil
}
