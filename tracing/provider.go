package tracing

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// A Provider sends spans to one collector.
type Provider struct {
	trace.TracerProvider
	// Shutdown sends the spans that are waiting, and ends the Provider.
	Shutdown func(context.Context) error
	unpacks  bool
}

// NewProvider returns a provider that exports as the standard OTEL_ variables
// say. Where they name no collector it records nothing, but still makes trace ids.
// It counts its spans in registry, unless that is nil.
func NewProvider(ctx context.Context, registry prometheus.Registerer) (*Provider, error) {
	client, err := newClient()
	if err != nil {
		return nil, err
	}
	if client == nil {
		idle := sdk.NewTracerProvider(sdk.WithSampler(sdk.NeverSample()))
		return &Provider{TracerProvider: idle, Shutdown: idle.Shutdown}, nil
	}
	identity := []attribute.KeyValue{attribute.String("service.name", "braid")}
	if project := os.Getenv("PHOENIX_PROJECT_NAME"); project != "" { // as Phoenix's own clients do
		identity = append(identity, attribute.String("openinference.project.name", project))
	}
	service, err := resource.New(ctx, resource.WithAttributes(identity...), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	spans := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "braid_spans_total", Help: "Spans, by outcome: exported, failed at the collector, or dropped because the queue was full.",
	}, []string{"outcome"})
	if registry != nil {
		if err := registry.Register(spans); err != nil {
			return nil, err
		}
	}
	exporter, err := otlptrace.New(ctx, unpacker{client})
	if err != nil {
		return nil, err
	}
	limits := roomyLimits()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(newPipe(exporter, spans)), sdk.WithResource(service), sdk.WithRawSpanLimits(limits))
	// The SDK can hold attributes to a user's limits only if it sees each of them.
	return &Provider{provider, provider.Shutdown, limits.AttributeCountLimit < 0 && limits.AttributeValueLengthLimit < 0}, nil
}

// RoomForRankings lifts the SDK's limit of 128 attributes a span, past which it
// drops a ranking's candidates without a word. A program that gives braid its own provider needs it.
func RoomForRankings() sdk.TracerProviderOption { return sdk.WithRawSpanLimits(roomyLimits()) }

func roomyLimits() sdk.SpanLimits {
	limits := sdk.NewSpanLimits()
	if os.Getenv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT") == "" {
		limits.AttributeCountLimit = -1
	}
	return limits
}

// newClient returns nil if no collector is named.
func newClient() (otlptrace.Client, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch kind := os.Getenv("OTEL_TRACES_EXPORTER"); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && setting("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; braid supports otlp and none", kind)
	}
	switch protocol := setting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.NewClient(), nil
	case "grpc":
		return otlptracegrpc.NewClient(), nil
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; braid supports http/protobuf and grpc", protocol)
	}
}
