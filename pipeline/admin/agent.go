// Package admin is what an operator does to a whole deployment: look at its
// workers, check their indexes, and back it up. Its subjects start with _BRAID,
// which a client that is confined to a collection cannot reach.
package admin

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/pipeline/feed"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
)

const (
	rollCallSubject = "_BRAID.workers"
	checkSubject    = "_BRAID.check."
)

// A Worker is a process that answered a roll call.
type Worker struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Roles holds "ingest", "query" or both.
	Roles  []string `json:"roles"`
	Qdrant bool     `json:"qdrant"`
	// Lag is how many versions a query worker's index of the collection is behind the log. It is nil if that is unknown.
	Lag *uint64 `json:"lag,omitzero"`
}

type order struct {
	Collection string `json:"collection"`
	// Qdrant asks for a check of Qdrant instead of the worker's own indexes.
	Qdrant bool `json:"qdrant"`
	Repair bool `json:"repair"`
	// Ready asks the worker to get ready for a generation, instead of for a check.
	Ready *streams.Collection `json:"ready,omitzero"`
}

type findings struct {
	Problems []string `json:"problems"`
	Error    string   `json:"error,omitempty"`
}

// An Agent answers the operator for one process. Replicas and Qdrant may be nil.
type Agent struct {
	Roles    []string
	Streams  *streams.Streams
	Models   embedder.Source
	Replicas *replica.Set
	Qdrant   *qdrant.Server
	Grace    time.Duration
}

// Start answers until stop is called.
func (a Agent) Start(nc *nats.Conn) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var inHand sync.RWMutex
	var subscriptions []*nats.Subscription
	stop = func() {
		cancel()
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // fails only on a closed connection
		}
		inHand.Lock()
		defer inHand.Unlock()
	}
	host, _ := os.Hostname()
	self := Worker{ID: nuid.Next(), Host: host, PID: os.Getpid(), Roles: a.Roles, Qdrant: a.Qdrant != nil}
	for subject, answer := range map[string]func(order) any{
		rollCallSubject:        func(o order) any { return a.describe(ctx, self, o.Collection) },
		checkSubject + self.ID: func(o order) any { return a.report(ctx, o) },
	} {
		subscription, err := nc.Subscribe(subject, func(msg *nats.Msg) {
			inHand.RLock()
			defer inHand.RUnlock()
			var o order
			// The server itself can be made to publish here, as a reply to a client's message, but never with a reply subject.
			if ctx.Err() != nil || !strings.HasPrefix(msg.Reply, nats.InboxPrefix) || json.Unmarshal(msg.Data, &o) != nil {
				return
			}
			if body, err := json.Marshal(answer(o)); err == nil {
				_ = msg.Respond(body) // the operator sees that a worker did not answer
			}
		})
		if err != nil {
			stop()
			return nil, err
		}
		subscriptions = append(subscriptions, subscription)
	}
	return stop, nc.Flush()
}

func (a Agent) describe(ctx context.Context, self Worker, collection string) Worker {
	if a.Replicas == nil {
		return self
	}
	ctx, cancel := context.WithTimeout(ctx, rollCallWindow/2)
	defer cancel()
	if r, err := a.Replicas.Get(ctx, collection); err == nil {
		if lag, err := r.Lag(ctx); err == nil {
			self.Lag = &lag
		}
	}
	return self
}

func (a Agent) report(ctx context.Context, o order) findings {
	check := a.checkIndexes
	if o.Qdrant {
		check = a.checkQdrant
	} else if o.Ready != nil {
		check = a.getReady
	}
	problems, err := check(ctx, o)
	if err != nil {
		return findings{problems, err.Error()}
	}
	return findings{Problems: problems}
}

// getReady loads a generation's model, and brings its index up to date.
func (a Agent) getReady(ctx context.Context, o order) ([]string, error) {
	model, err := a.Models.For(ctx, o.Ready.Model)
	if err == nil && model.Embeds() {
		_, err = model.EmbedQuery(ctx, "probe")
	}
	if err != nil || a.Replicas == nil {
		return nil, err
	}
	r, err := a.Replicas.Of(ctx, *o.Ready)
	if err != nil {
		return nil, err
	}
	return nil, r.Sync(ctx)
}

func (a Agent) checkIndexes(ctx context.Context, o order) ([]string, error) {
	if a.Replicas == nil {
		return nil, errors.New("this worker has no index")
	}
	r, err := a.Replicas.Get(ctx, o.Collection)
	if err != nil {
		return nil, err
	}
	problems, err := r.Check(ctx)
	if len(problems) == 0 || !o.Repair {
		return problems, err
	}
	r.Rebuild()
	if r, err = a.Replicas.Get(ctx, o.Collection); err != nil {
		return problems, err
	}
	return problems, r.Sync(ctx)
}

func (a Agent) checkQdrant(ctx context.Context, o order) ([]string, error) {
	if a.Qdrant == nil {
		return nil, errors.New("this worker has no Qdrant")
	}
	collection, err := a.Streams.Collection(ctx, o.Collection)
	if err != nil {
		return nil, err
	}
	log, err := a.Streams.Log(ctx, collection)
	if err != nil {
		return nil, err
	}
	return feed.Check(ctx, a.Streams, a.Qdrant, log, a.Grace, o.Repair)
}
