package remote

import (
	"context"
	"slices"
	"sync"
)

const (
	// sideBySide is the most requests in flight for documents.
	sideBySide = 4
	// requestBytes keeps a request under OpenAI's 300,000 tokens and TEI's 2 MB, whatever its script.
	requestBytes = 280_000
)

type result struct {
	vector []float32
	err    error
}

// A queue fills requests with the texts of any number of callers. While every request is in flight, texts gather for the next.
type queue struct {
	send func(ctx context.Context, texts []string) []result
	size func() int

	mu      sync.Mutex
	waiting []ticket
	senders int
}

type ticket struct {
	ctx  context.Context
	text string
	done chan result
}

func (q *queue) embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, cancel := context.WithCancel(ctx) // after one text has failed, the rest need not be sent
	defer cancel()
	tickets := make([]ticket, len(texts))
	for i, text := range texts {
		tickets[i] = ticket{ctx, text, make(chan result, 1)}
	}
	q.mu.Lock()
	for q.waiting = append(q.waiting, tickets...); q.senders < sideBySide; q.senders++ {
		go q.drain()
	}
	q.mu.Unlock()

	vectors := make([][]float32, len(texts))
	for i, t := range tickets {
		select {
		case r := <-t.done:
			if vectors[i] = r.vector; r.err != nil {
				return nil, r.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return vectors, nil
}

func (q *queue) drain() {
	for tickets, texts := q.take(); len(tickets) > 0; tickets, texts = q.take() {
		for i, r := range q.send(context.Background(), texts) { // no one caller may cancel what others share
			tickets[i].done <- r
		}
	}
}

// take returns the next request's texts. If there are none, its sender is done.
func (q *queue) take() (tickets []ticket, texts []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(t ticket) bool { return t.ctx.Err() != nil })
	bytes := 0
	for _, t := range q.waiting[:min(len(q.waiting), q.size())] {
		if bytes += len(t.text); bytes > requestBytes && len(tickets) > 0 {
			break
		}
		tickets, texts = append(tickets, t), append(texts, t.text)
	}
	if q.waiting = q.waiting[len(tickets):]; len(tickets) == 0 {
		q.senders--
	}
	return tickets, texts
}
