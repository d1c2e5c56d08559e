package tracing

import (
	"context"
	"errors"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	// batchBytes stays well under the 4 MiB that a gRPC collector accepts by default.
	batchBytes = 2 << 20
	// A query makes five spans, of about 70 KB between them.
	defaultQueue, batchSpans = 8192, 128
)

// A pipe takes spans to a collector in the background, and accounts for every one. The SDK's own
// queue drops spans without a word, so the pipe lets in no more than that holds.
type pipe struct {
	sdk.SpanProcessor
	queued                    atomic.Int64
	room                      int64
	exported, failed, dropped prometheus.Counter
}

func newPipe(exporter sdk.SpanExporter, spans *prometheus.CounterVec) *pipe {
	p := &pipe{room: defaultQueue, exported: spans.WithLabelValues("exported"), failed: spans.WithLabelValues("failed"), dropped: spans.WithLabelValues("dropped")}
	if size, err := strconv.ParseInt(os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE"), 10, 32); err == nil && size > 0 {
		p.room = size
	}
	options := []sdk.BatchSpanProcessorOption{sdk.WithMaxQueueSize(int(p.room))}
	if os.Getenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") == "" {
		options = append(options, sdk.WithMaxExportBatchSize(min(batchSpans, int(p.room))))
	}
	p.SpanProcessor = sdk.NewBatchSpanProcessor(smallBatches{exporter, p}, options...)
	return p
}

func (p *pipe) OnEnd(span sdk.ReadOnlySpan) {
	switch {
	case !span.SpanContext().IsSampled():
	case p.queued.Add(1) > p.room:
		p.queued.Add(-1)
		p.dropped.Inc()
	default:
		p.SpanProcessor.OnEnd(span)
	}
}

// smallBatches splits exports by size. The SDK counts a batch in spans, and many
// rankings make a message that a collector refuses whole.
type smallBatches struct {
	sdk.SpanExporter
	pipe *pipe
}

func (e smallBatches) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	var errs []error
	start, size := 0, 0
	for i, span := range spans {
		bytes := encodedSize(span)
		if size += bytes; size > batchBytes && i > start {
			errs = append(errs, e.export(ctx, spans[start:i]))
			start, size = i, bytes
		}
	}
	return errors.Join(append(errs, e.export(ctx, spans[start:]))...)
}

func (e smallBatches) export(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	outcome := e.pipe.exported
	if err != nil {
		outcome = e.pipe.failed
	}
	outcome.Add(float64(len(spans)))
	e.pipe.queued.Add(-int64(len(spans)))
	return err
}

func encodedSize(span sdk.ReadOnlySpan) int {
	const perSpan, perAttribute = 512, 20
	size := perSpan
	for _, attribute := range span.Attributes() {
		size += perAttribute + len(attribute.Key) + len(attribute.Value.AsString())
	}
	return size
}
