package tracing

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// NewProvider returns a provider that exports as the standard OTEL_ variables
// say. Where they name no collector it records nothing, but still makes trace ids.
// It counts its spans in registry, unless that is nil.
func NewProvider(ctx context.Context, registry prometheus.Registerer) (*sdk.TracerProvider, error) {
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, err
	}
	if exporter == nil {
		return sdk.NewTracerProvider(sdk.WithSampler(sdk.NeverSample())), nil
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
		err = registry.Register(spans)
	}
	return sdk.NewTracerProvider(sdk.WithSpanProcessor(newPipe(exporter, spans)), sdk.WithResource(service), RoomForRankings()), err
}

// RoomForRankings lifts the SDK's limit of 128 attributes a span, past which it
// drops a ranking's candidates without a word. A program that gives braid its own provider needs it.
func RoomForRankings() sdk.TracerProviderOption {
	limits := sdk.NewSpanLimits()
	if os.Getenv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT") == "" {
		limits.AttributeCountLimit = -1
	}
	return sdk.WithRawSpanLimits(limits)
}

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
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
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; braid supports http/protobuf and grpc", protocol)
	}
}
