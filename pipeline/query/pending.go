package query

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// A pendingIndex finds a document's writes in the inbox. Subjects there carry no
// ids, so it has to read the writes; it remembers them, and reads each only once.
type pendingIndex struct {
	collections sync.Map // name to *backlog
}

type backlog struct {
	mu     sync.Mutex
	read   streams.Order
	writes map[string][]uint64 // sequences, by document id
}

func (p *pendingIndex) holds(ctx context.Context, inbox *streams.Inbox, collection, id string) (bool, error) {
	subject := api.Subject(collection, "*")
	oldest, err := inbox.Oldest(ctx, subject)
	if oldest == 0 {
		p.collections.Delete(collection)
		return false, err
	}
	end, err := inbox.End(ctx)
	if err != nil {
		return false, err
	}
	found, _ := p.collections.LoadOrStore(collection, &backlog{})
	b := found.(*backlog)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.read.Epoch != end.Epoch {
		b.read, b.writes = streams.Order{Epoch: end.Epoch}, map[string][]uint64{}
	}
	maps.DeleteFunc(b.writes, func(_ string, sequences []uint64) bool { return slices.Max(sequences) < oldest })

	for write, err := range inbox.Waiting(ctx, subject, end.Epoch, b.read.Sequence) {
		if err != nil {
			return false, err
		}
		for _, named := range write.IDs() {
			b.writes[named] = append(b.writes[named], write.Place.Sequence)
		}
		if b.read.Sequence = write.Place.Sequence; b.read.Sequence >= end.Sequence {
			break
		}
	}
	for _, sequence := range slices.Backward(b.writes[id]) {
		if waiting, err := inbox.Holds(ctx, collection, sequence); waiting || err != nil {
			return waiting, err
		}
	}
	return false, nil
}
