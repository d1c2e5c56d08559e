package faults_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/pipeline/admin"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant/qdranttest"
)

var (
	operations = flag.Int64("operations", 500, "least number of puts, deletes and answered queries")
	faults     = flag.Int("faults", 6, "least number of faults")
	seed       = flag.Uint64("seed", 1, "seed of the operations and faults")
)

const actors, documentsPerActor = 8, 12

type run struct {
	*testing.T
	*cluster
	model
	client                   *client.Client
	writes, answers, refused atomic.Int64
}

func TestNoFaultBreaksAGuarantee(t *testing.T) {
	r := &run{T: t, cluster: newCluster(t), model: model{history: map[string][]version{}}}
	nc := must(nats.Connect(r.urls, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond)))
	defer nc.Close()
	r.client = must(client.New(nc, "faults"))
	first := r.write(r.next("first", false))
	r.insist(func() error { return r.client.Wait(t.Context(), first) })
	r.uploadAtOnce(nc)

	var stop atomic.Bool
	var acting sync.WaitGroup
	halt := func() {
		stop.Store(true)
		acting.Wait()
	}
	defer halt()
	for actor := range actors {
		acting.Go(func() { r.act(actor, &stop) })
	}
	random, injected := rand.New(rand.NewPCG(*seed, actors)), map[string]int{}
	for n := 0; (n < *faults || r.writes.Load()+r.answers.Load() < *operations) && !t.Failed(); n++ {
		injected[r.inject(n, random)]++
	}
	halt()
	t.Logf("seed %d: %d writes, %d queries answered, %d refused; faults: %v", *seed, r.writes.Load(), r.answers.Load(), r.refused.Load(), injected)
	if !t.Failed() {
		r.await()
		r.requireAgreement(nc)
	}
}

// uploadAtOnce sends a collection's first large puts together, so that each tries to create its bucket. None is sent twice.
func (r *run) uploadAtOnce(nc *nats.Conn) {
	c := must(client.New(nc, "uploads"))
	var uploading sync.WaitGroup
	for n := range 4 {
		uploading.Go(func() {
			_, err := c.Put(r.Context(), api.Document{ID: fmt.Sprint(n), Text: "otter" + strings.Repeat(" ", int(nc.MaxPayload()))})
			r.report(err)
		})
	}
	uploading.Wait()
}

// inject causes one fault, of each kind in turn, and ends it.
func (r *run) inject(n int, random *rand.Rand) (kind string) {
	linger := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	defer linger(time.Second)
	kill := func(p *process) {
		p.kill()
		linger(time.Second)
		p.start()
	}
	switch worker := r.workers()[random.IntN(4)]; n % 6 {
	case 0:
		kill(r.ingesters[random.IntN(2)])
		return "ingest worker killed"
	case 1:
		kill(r.queriers[random.IntN(2)])
		return "query worker killed"
	case 2:
		worker.signal(syscall.SIGSTOP)
		linger(2 * staleness) // often past the ack wait and the staleness limit
		worker.signal(syscall.SIGCONT)
		return "worker paused"
	case 3:
		kill(r.servers[random.IntN(3)])
		return "NATS server killed"
	case 4:
		r.proxy.Cut(true)
		linger(2 * time.Second)
		r.proxy.Cut(false)
		return "Qdrant cut off"
	default:
		require.NoError(r, os.WriteFile(r.outage, nil, 0o600))
		linger(time.Second)
		require.NoError(r, os.Remove(r.outage))
		return "embedder down"
	}
}

// act writes to its own documents, and reads everyone's.
func (r *run) act(actor int, stop *atomic.Bool) {
	random := rand.New(rand.NewPCG(*seed, uint64(actor)))
	var latest version
	var sequence uint64
	for id := ""; !stop.Load(); {
		switch roll := random.IntN(100); {
		case roll < 40 || id == "":
			if id == "" || roll%2 == 0 { // else the same document again, while its last write is under way
				id = fmt.Sprintf("a%dd%d", actor, random.IntN(documentsPerActor))
			}
			latest = r.next(id, random.IntN(4) == 0)
			sequence = r.write(latest)
		case roll < 44:
			if reply, ok := r.ask(api.Query{Text: id, Mode: api.Keyword, Wait: api.Wait{After: sequence}}); ok {
				r.report(r.isCurrent(reply, latest))
			}
		default:
			team := []string{"", "red", "blue"}[random.IntN(3)]
			q := api.Query{Text: fmt.Sprint("common part", random.IntN(4)), Mode: []api.Mode{api.Hybrid, api.Vector}[roll%2], Limit: new(30)}
			if team != "" {
				q.Filter = must(api.NewFilter(map[string]string{"team": team}))
			}
			if reply, ok := r.ask(q); ok {
				_, err := r.verify(reply, team)
				r.report(err)
			}
		}
	}
}

func (r *run) report(err error) {
	if err != nil {
		r.Error(err)
	}
}

func (r *run) write(v version) (sequence uint64) {
	r.insist(func() (err error) {
		if v.deleted {
			sequence, err = r.client.Delete(r.Context(), v.id)
		} else {
			sequence, err = r.client.Put(r.Context(), v.document())
		}
		return err
	})
	r.writes.Add(1)
	return sequence
}

// ask may go unanswered during a fault. A wrong answer is never excused.
func (r *run) ask(q api.Query) (api.Reply, bool) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	q.TimeoutMS = 900
	reply, err := r.client.Query(ctx, q)
	if code := api.CodeOf(err); code == api.BadRequest || code == api.NotFound {
		r.report(err)
	}
	if err != nil {
		r.refused.Add(1)
		time.Sleep(20 * time.Millisecond)
		return reply, false
	}
	r.answers.Add(1)
	return reply, true
}

func (r *run) insist(do func() error) {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := do(); err == nil || time.Now().After(deadline) {
			r.report(err)
			return
		}
	}
}

// requireAgreement checks the settled cluster: every index against the log, and each query worker alone against the model.
func (r *run) requireAgreement(nc *nats.Conn) {
	ctx := r.Context()
	wait := api.Wait{After: r.write(r.next("first", false))}
	var rankings [][]api.Hit
	for _, other := range r.queriers {
		other.kill()
		r.insist(func() error {
			status, err := r.client.Status(ctx, api.StatusRequest{Wait: wait})
			if err == nil && status.Pending+status.Failed+*status.Unconfirmed > 0 {
				err = fmt.Errorf("not settled: %+v, %d unconfirmed", status, *status.Unconfirmed)
			}
			return err
		})
		require.False(r, r.Failed())
		query := func(q api.Query) (reply api.Reply) {
			q.Wait, q.AllowDegraded = wait, new(false)
			r.insist(func() (err error) { reply, err = r.client.Query(ctx, q); return err })
			return reply
		}
		for id, versions := range r.history {
			r.report(r.isCurrent(query(api.Query{Text: id, Mode: api.Keyword}), versions[len(versions)-1]))
		}
		rankings = append(rankings, query(api.Query{Text: "common part1", Limit: new(200)}).Hits)
		r.insist(func() error {
			reports := admin.Check(ctx, nc, must(admin.Workers(ctx, nc, "faults")), "faults", false)
			if len(reports) != 2 || reports[0].Err != nil || reports[1].Err != nil {
				return fmt.Errorf("the check was not finished: %v", reports)
			}
			require.Empty(r, reports[0].Problems)
			// A paused worker may have left an old version's points, which no query can return.
			require.NotContains(r, fmt.Sprint(reports[1].Problems), "missing")
			return nil
		})
		other.start()
		other.await()
	}
	require.NotEmpty(r, rankings[0])
	require.Equal(r, rankings[0], rankings[1])
	for _, name := range must(must(streams.Open(ctx, nc, streams.Config{})).Catalog(ctx, nil)).Feeds {
		require.NoError(r, qdranttest.Connect(r, r.proxy.Address).Collection(name).Drop(ctx))
	}
}
