package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/internal/natsserver"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant/qdranttest"
)

// onQdrant says which of its two runs the suite is in.
var onQdrant bool

// TestMain runs every test on the embedded index, and again on Qdrant.
func TestMain(m *testing.M) {
	if status := m.Run(); status != 0 {
		os.Exit(status)
	}
	fmt.Println("again, on Qdrant")
	onQdrant = true
	os.Exit(m.Run())
}

const patience = 60 * time.Second

var allModes = []api.Mode{api.Keyword, api.Vector, api.Hybrid}

// A rig is a real NATS server with workers, and a client of the collection "kb".
type rig struct {
	*testing.T
	*client.Client
	ctx    context.Context
	server *natsserver.Server
	nc     *nats.Conn
	js     jetstream.JetStream
	fake   *embeddertest.Fake
	config pipeline.Config
	proxy  *qdranttest.Proxy // the way to Qdrant, if there is one
	stop   func()            // stops the first workers
	last   uint64            // the highest sequence sent
}

type tweak = func(*pipeline.Config)

func newRig(t *testing.T, tweaks ...tweak) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	t.Cleanup(cancel)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server, err := natsserver.Start(natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Log: log})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	r := &rig{T: t, ctx: ctx, server: server, fake: embeddertest.New()}
	r.nc = r.connect()
	r.js, err = jetstream.New(r.nc)
	require.NoError(t, err)
	r.Client = r.client("kb")
	r.config = pipeline.Config{Models: r.fake.Model("fake"), Folder: t.TempDir(), Log: log}
	if onQdrant {
		r.proxy = qdranttest.NewProxy(t, qdranttest.Address(t))
		r.config.Qdrant = qdranttest.Connect(t, r.proxy.Address)
		t.Cleanup(r.dropFromQdrant)
	}
	for _, tweak := range tweaks {
		tweak(&r.config)
	}
	r.stop = r.start(r.config)
	return r
}

func (r *rig) connect() *nats.Conn {
	nc, err := nats.Connect(r.server.URL())
	require.NoError(r, err)
	r.Cleanup(nc.Close)
	return nc
}

func (r *rig) client(collection string) *client.Client {
	c, err := client.New(r.nc, collection)
	require.NoError(r, err)
	return c
}

// start runs more workers, until the test ends or stop is called.
func (r *rig) start(config pipeline.Config) (stop func()) {
	nc := r.connect()
	workers, err := pipeline.Start(r.ctx, nc, config)
	require.NoError(r, err)
	stop = sync.OnceFunc(func() {
		ctx, cancel := context.WithCancel(r.ctx)
		cancel()
		require.NoError(r, workers.Stop(ctx))
		_ = nc.FlushTimeout(time.Second)
		nc.Close()
	})
	r.Cleanup(stop)
	return stop
}

// restart stops the first workers, calls between, and starts them again.
func (r *rig) restart(between func()) {
	r.stop()
	between()
	r.stop = r.start(r.config)
}

func doc(id, text string, metadata ...string) api.Document {
	d := api.Document{ID: id, Text: text}
	for _, fields := range metadata {
		if err := json.Unmarshal([]byte(fields), &d.Metadata); err != nil {
			panic(err)
		}
	}
	return d
}

// sections makes a text with one chunk for each part.
func sections(parts ...string) string { return "# Part\n" + strings.Join(parts, "\n\n# Part\n") }

// send puts documents without waiting for them.
func (r *rig) send(docs ...api.Document) uint64 {
	for _, d := range docs {
		sequence, err := r.Put(r.ctx, d)
		require.NoError(r, err)
		r.last = max(r.last, sequence)
	}
	return r.last
}

func (r *rig) put(docs ...api.Document) api.StatusReply {
	r.send(docs...)
	return r.settle()
}

func (r *rig) remove(id string) {
	sequence, err := r.Delete(r.ctx, id)
	require.NoError(r, err)
	r.last = max(r.last, sequence)
	require.NoError(r, r.WaitFor(r.ctx, sequence))
}

// publish sends a write as any NATS client would. Headers are names and values in turn.
func (r *rig) publish(subject, body string, headers ...string) uint64 {
	msg := &nats.Msg{Subject: subject, Data: []byte(body), Header: nats.Header{}}
	for pair := range slices.Chunk(headers, 2) {
		msg.Header.Set(pair[0], pair[1])
	}
	ack, err := r.js.PublishMsg(r.ctx, msg)
	require.NoError(r, err)
	r.last = max(r.last, ack.Sequence)
	return ack.Sequence
}

func (r *rig) settle() api.StatusReply {
	require.NoError(r, r.Wait(r.ctx, r.last))
	return r.confirmed()
}

// confirmed waits for Qdrant, if there is one, so that it is what the next query asks.
func (r *rig) confirmed() (status api.StatusReply) {
	r.eventually("Qdrant has confirmed everything", func() bool {
		status = r.status(api.StatusRequest{Wait: api.Wait{After: r.last}})
		return status.Unconfirmed == nil || *status.Unconfirmed == 0
	})
	return status
}

func (r *rig) dropFromQdrant() {
	s, err := streams.Open(r.ctx, r.nc, streams.Config{})
	if err != nil {
		return // the test has spoiled the catalog
	}
	catalog, err := s.Catalog(r.ctx, nil)
	require.NoError(r, err)
	for _, name := range catalog.Feeds {
		require.NoError(r, qdranttest.Connect(r, qdranttest.Address(r)).Collection(name).Drop(r.ctx))
	}
}

func (r *rig) status(request api.StatusRequest) api.StatusReply {
	request.TimeoutMS = int(patience.Milliseconds())
	status, err := r.Status(r.ctx, request)
	require.NoError(r, err)
	return status
}

// try sends a query: its text, and any more fields as JSON members.
func (r *rig) try(text string, fields ...string) (api.Reply, error) {
	q := api.Query{Text: text, Wait: api.Wait{TimeoutMS: int(patience.Milliseconds())}}
	require.NoError(r, api.Decode([]byte("{"+strings.Join(fields, ",")+"}"), &q))
	return r.Query(r.ctx, q)
}

func (r *rig) search(text string, fields ...string) api.Reply {
	reply, err := r.try(text, fields...)
	require.NoError(r, err)
	require.Empty(r, reply.Degraded)
	return reply
}

// found returns the documents of a query's hits, with spaces between. Duplicates follow a plus sign.
func (r *rig) found(text string, fields ...string) string { return ids(r.search(text, fields...)) }

func ids(reply api.Reply) string {
	var names []string
	for _, hit := range reply.Hits {
		for _, duplicate := range hit.Duplicates {
			hit.ID += "+" + duplicate.ID
		}
		names = append(names, hit.ID)
	}
	return strings.Join(names, " ")
}

func texts(reply api.Reply) (all string) {
	for _, hit := range reply.Hits {
		all += hit.Text + "\n"
	}
	return all
}

func mode(m api.Mode) string { return `"mode": "` + string(m) + `"` }

// request sends a raw request and returns the reply.
func (r *rig) request(subject, body string) *nats.Msg {
	reply, err := r.nc.Request(subject, []byte(body), patience)
	require.NoError(r, err)
	return reply
}

// hold makes the embedder wait on each text with a word, until release is called. reached is closed by the first.
func (r *rig) hold(word string) (reached <-chan struct{}, release func()) {
	arrived, gate := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	r.fake.Before(func(ctx context.Context, texts []string) error {
		if !mentions(texts, word) {
			return nil
		}
		arrive()
		select {
		case <-gate:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return arrived, sync.OnceFunc(func() { close(gate) })
}

// fail makes the embedder fail on each text with a word.
func (r *rig) fail(word string, err error) {
	r.fake.Before(func(_ context.Context, texts []string) error {
		if mentions(texts, word) {
			return err
		}
		return nil
	})
}

func mentions(texts []string, word string) bool {
	return strings.Contains(strings.Join(texts, " "), word)
}

func (r *rig) eventually(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(r, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func (r *rig) streams() *streams.Streams {
	s, err := streams.Open(r.ctx, r.nc, streams.Config{})
	require.NoError(r, err)
	return s
}

func (r *rig) collection() streams.Collection {
	c, err := r.streams().Collection(r.ctx, "kb")
	require.NoError(r, err)
	return c
}

func (r *rig) recordLog() *streams.Log {
	log, err := r.streams().Log(r.ctx, r.collection())
	require.NoError(r, err)
	return log
}
