package tracing_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/braid/braid/tracing"
)

// counter is an OTLP collector that counts the ids of candidates.
type counter struct {
	collector.UnimplementedTraceServiceServer
	ids    atomic.Int64
	latest atomic.Pointer[otlp.Span]
}

func (c *counter) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	for _, span := range r.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
		c.latest.Store(span)
		for _, attribute := range span.GetAttributes() {
			if strings.HasSuffix(attribute.GetKey(), ".document.id") {
				c.ids.Add(1)
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collector.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), &request)
}

type longIDs int

func (n longIDs) Len() int               { return int(n) }
func (longIDs) At(int) tracing.Candidate { return tracing.Candidate{ID: strings.Repeat("x", 100)} }
func (longIDs) Text(int) string          { return "" }

func TestLargeRankingsReachACollectorWhole(t *testing.T) {
	const spans, candidates = 150, 200 // about 8 MB, twice what gRPC takes in one message
	received := &counter{}
	overHTTP := httptest.NewServer(received)
	defer overHTTP.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	overGRPC := grpc.NewServer()
	collector.RegisterTraceServiceServer(overGRPC, received)
	go func() { _ = overGRPC.Serve(listener) }()
	defer overGRPC.Stop()

	for protocol, endpoint := range map[string]string{"": overHTTP.URL, "grpc": "http://" + listener.Addr().String()} {
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
		provider, err := tracing.NewProvider(t.Context(), nil)
		require.NoError(t, err)
		for range spans {
			_, span := tracing.New(provider, false).Ranking(t.Context(), "fusion")
			span.Record(tracing.Retrieved, longIDs(candidates))
			span.Finish(nil)
		}
		require.NoError(t, provider.Shutdown(t.Context()))
		require.EqualValues(t, spans*candidates, received.ids.Swap(0), protocol)
	}
}

// growing has ids and texts of every length at which protobuf's length prefixes change.
type growing int

func (n growing) Len() int        { return int(n) }
func (growing) Text(i int) string { return strings.Repeat("é", 1000*i) + "\xff" }
func (growing) At(i int) tracing.Candidate {
	return tracing.Candidate{ID: strings.Repeat("x", i), Chunk: i, Score: float64(i-1) / 3, VectorRank: i}
}

func TestPackedRankingsArriveAsTheSDKWouldSendThem(t *testing.T) {
	received := &counter{}
	server := httptest.NewServer(received)
	defer server.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	send := func(lengthLimit string) map[string]string {
		t.Setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", lengthLimit) // with a limit, nothing is packed
		provider, err := tracing.NewProvider(t.Context(), nil)
		require.NoError(t, err)
		_, span := tracing.New(provider, true).Reranking(t.Context(), "model", "query", 200)
		span.Record(tracing.RerankInput, growing(200))
		span.Record(tracing.RerankOutput, growing(30))
		span.Finish(nil)
		require.NoError(t, provider.Shutdown(t.Context()))
		values := map[string]string{}
		for _, attribute := range received.latest.Swap(nil).GetAttributes() {
			values[attribute.GetKey()] = attribute.GetValue().String()
		}
		return values
	}
	packed := send("")
	require.Greater(t, len(packed), 3*230)
	require.Equal(t, send("1000000"), packed)
	require.Contains(t, send("5")["reranker.input_documents.199.document.id"], `"xxxxx"`)
}

func TestWithoutACollectorNothingIsRecorded(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	provider, err := tracing.NewProvider(t.Context(), nil)
	require.NoError(t, err)
	_, span := tracing.New(provider, true).Step(t.Context(), "query")
	require.False(t, span.IsRecording())
	require.True(t, span.SpanContext().HasTraceID())
}

func TestAStalledCollectorHoldsUpNoSpanAndEveryLossIsCounted(t *testing.T) {
	const spans, queue = 100, 8
	release := make(chan struct{})
	stalled := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-release
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer stalled.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", stalled.URL)
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", fmt.Sprint(queue))
	registry := prometheus.NewRegistry()
	provider, err := tracing.NewProvider(t.Context(), registry)
	require.NoError(t, err)
	for range spans {
		_, span := tracing.New(provider, false).Step(t.Context(), "query")
		span.Finish(nil)
	}
	close(release)
	_ = provider.Shutdown(t.Context())
	families, err := registry.Gather()
	require.NoError(t, err)
	outcomes := map[string]float64{}
	for _, m := range families[0].GetMetric() {
		outcomes[m.GetLabel()[0].GetValue()] = m.GetCounter().GetValue()
	}
	require.Equal(t, map[string]float64{"exported": 0, "failed": queue, "dropped": spans - queue}, outcomes)
}
