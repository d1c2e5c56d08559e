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
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/braid/braid/tracing"
)

// counter is an OTLP collector that counts the ids of candidates.
type counter struct {
	collector.UnimplementedTraceServiceServer
	ids atomic.Int64
}

func (c *counter) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	for _, span := range r.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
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
