package tracing

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/propagation"
)

var propagator = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})

// Inject writes the trace and baggage of ctx into a message's headers.
func Inject(ctx context.Context, headers map[string][]string) {
	propagator.Inject(ctx, carrier(headers))
}

// Extract continues the trace that a message's headers name, if any.
func Extract(ctx context.Context, headers map[string][]string) context.Context {
	return propagator.Extract(ctx, carrier(headers))
}

// Header returns a message's header in whatever letter case it was sent. NATS
// keeps the case, and clients differ on traceparent and Traceparent.
func Header(headers map[string][]string, name string) string {
	for key, values := range headers {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

type carrier map[string][]string

func (c carrier) Get(key string) string { return Header(c, key) }
func (c carrier) Set(key, value string) { c[key] = []string{value} }
func (c carrier) Keys() []string        { return slices.Collect(maps.Keys(c)) }
