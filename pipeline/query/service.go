// Package query answers requests: searches, and the reads with which a producer reconciles.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/sync/semaphore"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/metrics"
	"github.com/braid/braid/pipeline/feed"
	"github.com/braid/braid/pipeline/journal"
	"github.com/braid/braid/pipeline/replica"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/reranker"
	"github.com/braid/braid/tracing"
)

// DefaultCapacity is how many requests a worker holds at a time.
const DefaultCapacity = 512

// Config holds what a service is made of.
type Config struct {
	Streams  *streams.Streams
	Replicas *replica.Set
	Models   embedder.Source
	Tracer   *tracing.Tracer
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// Qdrant is nil where the embedded index is the whole vector side.
	Qdrant *feed.Searcher
	// Reranker, LLM and Journal may be nil.
	LLM      *answer.Model
	Reranker reranker.Reranker
	Journal  *journal.Writer
	// Catalog returns a recent copy of the catalog, or an error if there is none.
	Catalog func() (*streams.Catalog, error)
	// Capacity is the number of requests in hand past which the next is answered "overloaded".
	Capacity int
}

// A Service is a NATS micro service. Any number of them share the requests.
type Service struct {
	Config
	nc      *nats.Conn
	micro   micro.Service
	inHand  *semaphore.Weighted
	pending pendingIndex

	work     context.Context
	stopWork context.CancelFunc
}

// A request is a message to one of the endpoints.
type request struct {
	collection string
	subject    string
	header     nats.Header
	body       []byte
	arrived    time.Time
}

// An endpoint returns the body of its reply.
type endpoint func(ctx context.Context, r request) ([]byte, error)

// Start starts to take requests.
func Start(nc *nats.Conn, config Config) (*Service, error) {
	if config.Capacity = cmp.Or(config.Capacity, DefaultCapacity); config.Capacity < 0 {
		return nil, fmt.Errorf("capacity %d must not be negative", config.Capacity)
	}
	s := &Service{Config: config, nc: nc, inHand: semaphore.NewWeighted(int64(config.Capacity))}
	var err error
	s.micro, err = micro.AddService(nc, micro.Config{Name: "braid", Version: "1.0.0", Description: "hybrid search", QueueGroup: "braid"})
	if err != nil {
		return nil, err
	}
	s.work, s.stopWork = context.WithCancel(context.Background())
	for op, answer := range map[api.Operation]endpoint{
		api.OpQuery:    s.query,
		api.OpWhy:      s.why,
		api.OpAsk:      s.ask,
		api.OpFeedback: decoded(s, s.feedback),
		api.OpQueries:  decoded(s, s.queries),
		api.OpGet:      decoded(s, s.get),
		api.OpList:     decoded(s, s.list),
		api.OpStatus:   decoded(s, s.status),
		api.OpFailures: decoded(s, s.failures),
		api.OpFailure:  decoded(s, s.failure),
	} {
		err = errors.Join(err, s.micro.AddEndpoint(string(op), s.handler(answer), micro.WithEndpointSubject(api.Subject("*", op))))
	}
	if err = cmp.Or(err, nc.Flush()); err != nil {
		s.Stop(context.Background())
		return nil, err
	}
	return s, nil
}

// Stop takes no more requests and answers those in hand. When ctx ends it cuts them short.
func (s *Service) Stop(ctx context.Context) {
	defer s.stopWork()
	defer context.AfterFunc(ctx, s.stopWork)()
	if s.micro.Stop() == nil {
		_ = s.nc.FlushTimeout(time.Second) // so that what the server had already sent has arrived
	}
	_ = s.inHand.Acquire(context.Background(), int64(s.Capacity)) // fails only when the context ends
}

// handler gives each request its own goroutine, since micro calls a handler for one at a time.
func (s *Service) handler(answer endpoint) micro.HandlerFunc {
	return func(msg micro.Request) {
		r := request{subject: msg.Subject(), header: nats.Header(msg.Headers()), body: msg.Data(), arrived: time.Now()}
		r.collection, _ = api.SplitSubject(r.subject)
		to := msg.Reply()
		// Replying to any subject would let a client write, with the worker's rights, where it may not.
		if !strings.HasPrefix(to, nats.InboxPrefix) && !strings.HasPrefix(to, api.InboxPrefix(r.collection)+".") {
			s.Log.Warn("ignored a request whose reply subject is not an inbox", "subject", r.subject, "reply", to)
			return
		}
		if !s.inHand.TryAcquire(1) {
			s.Metrics.Refused(s.label(r.collection), api.Overloaded)
			s.reply(to, nil, api.Errorf(api.Overloaded, "this worker has %d requests in hand; try again shortly", s.Capacity))
			return
		}
		go func() {
			defer s.inHand.Release(1)
			body, err := guard(s.Log, func() ([]byte, error) { return answer(s.work, r) })
			s.reply(to, body, err)
		}()
	}
}

// label returns a collection's name for a metric, or "" if there is no such collection.
func (s *Service) label(collection string) string {
	if s.Replicas.Has(collection) {
		return collection
	}
	return ""
}

// guard turns a panic into an error, so that one request cannot end the worker.
func guard[T any](log *slog.Logger, work func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("a request caused a panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// reply publishes directly: micro's own Respond may be called only from its handler's goroutine.
func (s *Service) reply(to string, body []byte, err error) {
	msg := &nats.Msg{Subject: to, Data: body}
	if err != nil {
		failure := &api.Error{Code: codeOf(err), Message: err.Error()}
		msg.Data, _ = s.encode(api.ErrorReply{Error: failure})
		msg.Header = nats.Header{
			micro.ErrorCodeHeader: {strconv.Itoa(failure.Code.Status())},
			micro.ErrorHeader:     {strings.Join(strings.Fields(failure.Message), " ")},
		}
	}
	if err := s.nc.PublishMsg(msg); err != nil {
		s.Log.Warn("cannot reply", "error", err)
	}
}

func codeOf(err error) api.Code {
	code := api.CodeOf(err)
	switch {
	case code != api.Internal:
		return code
	case errors.Is(err, context.DeadlineExceeded):
		return api.Timeout
	case errors.Is(err, context.Canceled), errors.Is(err, nats.ErrNoResponders):
		return api.Unavailable
	}
	return code
}

// encode refuses a reply that NATS would not carry, which the requester would see only as a time-out.
func (s *Service) encode(reply any) ([]byte, error) {
	body, err := json.Marshal(reply, jsontext.AllowInvalidUTF8(true))
	if limit := s.nc.MaxPayload(); int64(len(body)) > limit {
		return nil, api.Errorf(api.ReplyTooLarge, "the reply is %d bytes, and NATS carries %d; lower limit or neighbors", len(body), limit)
	}
	return body, err
}

// encodePage encodes the largest page, of n items or fewer, that it finds to fit one message.
func (s *Service) encodePage(n int, page func(n int) any) ([]byte, error) {
	for {
		body, err := s.encode(page(n))
		if api.CodeOf(err) != api.ReplyTooLarge || n <= 1 {
			return body, err
		}
		n /= 2
	}
}
