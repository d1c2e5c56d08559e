package tracing

import (
	"context"
	"errors"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// batchBytes stays well under the 4 MiB that a gRPC collector accepts by default.
const batchBytes = 2 << 20

// smallBatches splits exports by size. The SDK counts a batch in spans, and 512
// rankings make a message that a collector refuses whole.
type smallBatches struct{ sdk.SpanExporter }

func (e smallBatches) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	var errs []error
	start, size := 0, 0
	for i, span := range spans {
		bytes := encodedSize(span)
		if size += bytes; size > batchBytes && i > start {
			errs = append(errs, e.SpanExporter.ExportSpans(ctx, spans[start:i]))
			start, size = i, bytes
		}
	}
	return errors.Join(append(errs, e.SpanExporter.ExportSpans(ctx, spans[start:]))...)
}

func encodedSize(span sdk.ReadOnlySpan) int {
	const perSpan, perAttribute = 512, 20
	size := perSpan
	for _, attribute := range span.Attributes() {
		size += perAttribute + len(attribute.Key) + len(attribute.Value.AsString())
	}
	return size
}
